#include "record/naming.h"

#include "profile/trust.h"

// The frames of one site: several if calls were inlined at the site.
struct chain {
	size_t start, count; // in `chained_frames`; the count is 0 until the site is named
};

// Adds one subject to a profile.
struct namer {
	const struct recording *recording;
	struct profile *profile;
	struct subject *subject;
	size_t process;
	size_t *threads;      // the profile's index and 1, by a counted thread's; the last is for those not kept apart
	struct chain *chains; // by site
	LIST(const struct frame *) chained_frames; // each chain innermost first
	struct frame_buffer library_frames;	   // of the stack under way
	LIST(const struct frame *) profile_frames; // likewise, from the root
};

static struct chain chain_of(struct namer *namer, mf_site site, const struct mf_frame *innermost)
{
	struct chain *chain = &namer->chains[site];
	if (chain->count)
		return *chain;
	chain->start = namer->chained_frames.count;
	for (const struct mf_frame *frame = innermost; frame; frame = frame->inlined_into)
		list_push(&namer->chained_frames, NULL);
	chain->count = namer->chained_frames.count - chain->start;
	return *chain;
}

// A frame joins the profile only once it is shown.
static const struct frame *chained_frame(struct namer *namer, size_t index, const struct mf_frame *frame)
{
	const struct frame **slot = &namer->chained_frames.items[index];
	if (!*slot) {
		struct mf_frame attributed = process_info_attribute(&namer->subject->info, frame);
		*slot = frames_add(&namer->profile->frames, &attributed);
	}
	return *slot;
}

// A thread joins the profile with its first stack.
static size_t thread_of(struct namer *namer, const struct counted_thread *counted)
{
	size_t *slot = &namer->threads[counted ? counted->index : namer->subject->counter.threads.count];
	if (!*slot)
		*slot = 1 + profile_add_thread(namer->profile, namer->process, counted ? counted->tid : 0,
					       counted ? counted->name : NULL);
	return *slot - 1;
}

// Gives the index among the profile's stacks, or in its survey.
static size_t add_stack(struct namer *namer, const struct counted_stack *counted, const struct measures *measures)
{
	subject_name_stack(namer->subject, counted, &namer->library_frames);
	const struct mf_frame *const *innermost = namer->library_frames.frames.items;
	namer->profile_frames.count = 0;
	const struct viewed_stack *viewed = &namer->library_frames.viewed;
	size_t position = viewed->frames.count;
	for (size_t i = counted->depth; i-- > 0;) {
		struct chain chain = chain_of(namer, counted->sites[i], innermost[i]);
		for (size_t k = chain.count; namer->chained_frames.items && k-- > 0;)
			if (viewed->showing.items[--position] == MF_SHOWN)
				list_push(&namer->profile_frames,
					  chained_frame(namer, chain.start + k, viewed->frames.items[position]));
	}
	if (counted->depth && !namer->profile_frames.count)
		list_push(&namer->profile_frames, frames_add_root(&namer->profile->frames, HIDDEN_STACK_LABEL));
	struct profile_stack stack = {
		.thread = thread_of(namer, counted->thread),
		.depth = namer->profile_frames.count,
		.frames = namer->profile_frames.items,
		.state = counted->state,
		.measures = *measures,
	};
	split_classify(&stack.state, &namer->subject->info, innermost, counted->depth);
	return counted->is_surveyed ? profile_add_surveyed(namer->profile, &stack) :
				      profile_add_stack(namer->profile, &stack);
}

// `stacks` has the profile's index for each counted stack.
static void add_timelines(struct namer *namer, const size_t *stacks)
{
	struct tracks *tracks = &namer->subject->counter.tracks;
	double start = namer->recording->origin + namer->recording->interval_start;
	struct look end = recording_look(namer->recording, namer->recording->run.seconds);
	tracks_close(tracks, &end);
	EACH(counted, &namer->subject->counter.threads) {
		size_t index = thread_of(namer, *counted);
		struct timeline *timeline = &namer->profile->threads.items[index].timeline;
		*timeline = tracks_make_timeline(tracks, &(*counted)->track, namer->profile, start);
		timeline_renumber(timeline, stacks, stacks);
	}
	tracks_copy_memory(tracks, namer->profile, namer->process, start, namer->subject->has_ended);
}

static void add_all(struct namer *namer)
{
	const struct counter *counter = &namer->subject->counter;
	size_t *stacks = alloc_zeroed(counter->stacks.count, sizeof *stacks);
	EACH(stack, &counter->stacks)
		stacks[(*stack)->index] = add_stack(namer, *stack, &(*stack)->all);
	if (counter->keeps == PROFILE_TIMELINES)
		add_timelines(namer, stacks);
	free(stacks);
	namer->profile->processes.items[namer->process].ticks = counter->ticks;
}

static void take_unshown(struct namer *namer)
{
	struct counter *counter = &namer->subject->counter;
	EACH(stack, &counter->stacks) {
		if ((*stack)->unshown.count)
			add_stack(namer, *stack, &(*stack)->unshown);
		(*stack)->unshown = (struct measures){ 0 };
	}
	namer->profile->processes.items[namer->process].ticks = counter->unshown_ticks;
	counter->unshown_ticks = 0;
}

static void add_subjects(struct profile *profile, struct recording *recording, void (*add)(struct namer *namer))
{
	for (size_t process = 0; process < recording->subjects.all.count; process++) {
		struct subject *subject = recording->subjects.all.items[process];
		struct namer namer = {
			.recording = recording,
			.profile = profile,
			.subject = subject,
			.process = process,
			.library_frames.view = recording->options->view,
			.threads = alloc_zeroed(subject->counter.threads.count + 1, sizeof *namer.threads),
			.chains = alloc_zeroed(subject->counter.site_count, sizeof *namer.chains),
		};
		add(&namer);
		free(namer.threads);
		free(namer.chains);
		list_free(&namer.chained_frames);
		frame_buffer_free(&namer.library_frames);
		list_free(&namer.profile_frames);
	}
	profile_finish(profile);
}

// A subject has the same index among the profile's processes as among the subjects.
static struct profile *start_profile(struct recording *recording, const struct stats *stats)
{
	const struct options *options = recording->options;
	subjects_settle(&recording->subjects);
	struct profile *profile = profile_create(DETAIL_ALL);
	profile->date = recording->interval_date;
	profile->rate = options->rate;
	profile->mode = options->mode;
	profile->python_only = options->shared.flags & MF_PYTHON_ONLY;
	profile->infers_workers = options->shared.flags & MF_WORKERS;
	profile->has_process_roots = recording->subjects.follows_family || options->shared.pids.count > 1 ||
				     recording->subjects.all.count > 1;
	profile->has_states = true;
	profile->has_causes = options->shared.flags & MF_CAUSES;
	profile->is_whole_run = recording->is_whole_run;
	profile->has_thread_roots = options->by_thread;
	profile->ran_out_of_memory = recording->ran_out_of_memory;
	stats_copy(&profile->stats, stats);
	EACH(subject, &recording->subjects.all)
		profile_add_process(profile, &(*subject)->info);
	return profile;
}

void naming_name_sites(struct recording *recording)
{
	subjects_settle(&recording->subjects);
	EACH(subject, &recording->subjects.all)
		EACH(stack, &(*subject)->counter.stacks)
			for (size_t i = 0; i < (*stack)->depth; i++)
				subject_frame(*subject, (*stack)->sites[i]);
}

struct profile *naming_make_profile(struct recording *recording)
{
	struct profile *profile = start_profile(recording, &recording->interval);
	size_t stack_count = 0;
	EACH(subject, &recording->subjects.all)
		stack_count += (*subject)->counter.stacks.count;
	list_presize(&profile->stacks, stack_count);
	add_subjects(profile, recording, add_all);
	trust_review(profile);
	return profile;
}

struct profile *naming_take_unshown(struct recording *recording)
{
	struct profile *profile = start_profile(recording, &recording->run);
	add_subjects(profile, recording, take_unshown);
	return profile;
}

struct profile *naming_make_overview(struct recording *recording)
{
	struct profile *profile = start_profile(recording, &recording->run);
	trust_review(profile);
	return profile;
}
