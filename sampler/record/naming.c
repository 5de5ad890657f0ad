#include "record/naming.h"

#include "profile/trust.h"

#include <string.h>

// The frames of one site: several if calls were inlined at the site.
struct chain {
	size_t start, count; // in `chained_frames`; the count is 0 until the site is named
};

// Adds one subject to a profile.
struct namer {
	struct profile *profile;
	const struct subject *subject;
	bool keeps_threads_apart;
	size_t first_thread, first_stack;	   // the indices at which the subject's items start in the profile
	struct chain *chains;			   // by site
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
	if (!*slot)
		*slot = frames_add(&namer->profile->frames, frame);
	return *slot;
}

static void add_stack(struct namer *namer, const struct counted_stack *counted)
{
	struct sampled_stack sampled = subject_name_stack(namer->subject, counted, &namer->library_frames);
	split_add(&namer->profile->split, &sampled);
	namer->profile_frames.count = 0;
	const struct viewed_stack *viewed = &namer->library_frames.viewed;
	size_t position = viewed->frames.count;
	for (size_t i = counted->depth; i-- > 0;) {
		struct chain chain = chain_of(namer, counted->sites[i], sampled.frames[i]);
		for (size_t k = chain.count; namer->chained_frames.items && k-- > 0;)
			if (viewed->showing.items[--position] == MF_SHOWN)
				list_push(&namer->profile_frames,
					  chained_frame(namer, chain.start + k, viewed->frames.items[position]));
	}
	if (counted->depth && !namer->profile_frames.count)
		list_push(&namer->profile_frames, frames_add_root(&namer->profile->frames, HIDDEN_STACK_LABEL));
	struct profile_stack stack = {
		.thread = namer->first_thread + (namer->keeps_threads_apart ? counted->thread->index : 0),
		.depth = namer->profile_frames.count,
		.frames = namer->profile_frames.items,
		.count = counted->count,
	};
	memcpy(stack.troubles, counted->troubles, sizeof stack.troubles);
	profile_add_stack(namer->profile, &stack);
}

static void add_threads(struct namer *namer, size_t process)
{
	struct profile *profile = namer->profile;
	if (!namer->keeps_threads_apart) {
		profile_add_thread(profile, process, 0, NULL);
		return;
	}
	EACH(counted, &namer->subject->counter.threads) {
		size_t index = profile_add_thread(profile, process, (*counted)->tid, (*counted)->name);
		struct profile_thread *thread = &profile->threads.items[index];
		list_presize(&thread->timeline, (*counted)->timeline.count);
		EACH(entry, &(*counted)->timeline)
			list_push(&thread->timeline,
				  ((struct timeline_entry){ namer->first_stack + entry->stack, entry->ticks }));
	}
}

static void add_subject(struct profile *profile, const struct recording *recording, size_t process)
{
	const struct options *options = recording->options;
	const struct subject *subject = recording->subjects.all.items[process];
	struct namer namer = {
		.profile = profile,
		.subject = subject,
		.keeps_threads_apart = options->by_thread || options->format->needs >= PROFILE_THREADS,
		.library_frames.view = options->view,
		.first_thread = profile->threads.count,
		.first_stack = profile->stacks.count,
		.chains = alloc_zeroed(subject->counter.site_count, sizeof *namer.chains),
	};
	add_threads(&namer, process);
	EACH(stack, &subject->counter.stacks)
		add_stack(&namer, *stack);
	free(namer.chains);
	list_free(&namer.chained_frames);
	frame_buffer_free(&namer.library_frames);
	list_free(&namer.profile_frames);
}

// A subject has the same index among the profile's processes as among the subjects.
static struct profile *start_profile(struct recording *recording, const struct stats *stats)
{
	const struct options *options = recording->options;
	const struct format *format = options->format;
	subjects_settle(&recording->subjects);
	struct profile *profile =
		profile_create(format->detail | (options->flags & MF_READABLE_NAMES ? format->readable_detail : 0));
	profile->date = recording->interval_date;
	profile->rate = options->rate;
	profile->mode = options->mode;
	profile->python_only = options->flags & MF_PYTHON_ONLY;
	profile->infers_workers = options->flags & MF_WORKERS;
	profile->has_process_roots = recording->subjects.follows_family;
	profile->has_thread_roots = options->by_thread;
	profile->omitted_labels = options->omitted_labels;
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
	for (size_t i = 0; i < recording->subjects.all.count; i++)
		if (recording->subjects.all.items[i]->counter.stacks.count)
			add_subject(profile, recording, i);
	profile_finish(profile);
	trust_review(profile);
	return profile;
}

struct profile *naming_make_overview(struct recording *recording)
{
	struct profile *profile = start_profile(recording, &recording->run);
	trust_review(profile);
	return profile;
}
