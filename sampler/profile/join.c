#include "profile/join.h"

#include "common/clock.h"
#include "common/labels.h"
#include "profile/rescale.h"
#include "profile/roster.h"
#include "profile/warning_tally.h"

#include <math.h>

// What is kept of a profile until all are known.
struct part {
	struct timespec date;
	double rate;
	struct stats *stats;
};

struct join {
	struct profile *first; // held back until there is a second
	const char *first_name;
	struct roster sum;
	LIST(struct part) parts;
	struct warning_tally warnings;
	size_t distinct_stacks; // when they were last merged
	double counted;		// all counts together, at the sum's rate
	double seconds;		// of all parts, one after the other
	bool has_several_rates, has_python_only;
};

struct join *join_create(void)
{
	return alloc_zeroed(1, sizeof(struct join));
}

static void add_heading(struct join *join, const struct profile *profile)
{
	struct profile *sum = join->sum.profile;
	join->has_python_only |= profile->python_only;
	sum->python_only &= profile->python_only;
	sum->has_states &= profile->has_states;
	sum->has_causes &= profile->has_causes;
	sum->infers_workers |= profile->infers_workers;
	sum->has_process_roots |= profile->has_process_roots;
	sum->has_thread_roots |= profile->has_thread_roots;
	sum->ran_out_of_memory |= profile->ran_out_of_memory;
	sum->lacks_some_threads |= profile->lacks_some_threads;
}

static size_t add_process(struct join *join, const struct process_info *process)
{
	size_t index = roster_process(&join->sum, process);
	struct process_info *known = &join->sum.profile->processes.items[index];
	// A recording of a command may have ended its first interval before Python had started.
	if (known->runtimes.count < process->runtimes.count)
		process_info_copy_runtimes(known, process);
	known->ticks += process->ticks;
	return index;
}

// Gives the sum's index for each of the profile's threads. To be freed.
static size_t *add_threads(struct join *join, const struct profile *profile)
{
	size_t *processes = alloc_zeroed(profile->processes.count, sizeof *processes);
	size_t *threads = alloc_zeroed(profile->threads.count, sizeof *threads);
	for (size_t i = 0; i < profile->processes.count; i++)
		processes[i] = add_process(join, &profile->processes.items[i]);
	for (size_t i = 0; i < profile->threads.count; i++) {
		const struct profile_thread *thread = &profile->threads.items[i];
		threads[i] = roster_thread(&join->sum, processes[thread->process], thread->tid, thread->name);
	}
	free(processes);
	return threads;
}

// Changes the stack to refer to the sum's threads and frames. `frames` holds those known so far, by their old index.
static struct profile_stack *translate(struct profile *sum, struct profile_stack *stack, const size_t *threads,
				       const struct frame **frames)
{
	stack->thread = threads[stack->thread];
	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct frame **known = &frames[stack->frames[depth]->index];
		if (!*known)
			*known = frames_add_like(&sum->frames, stack->frames[depth]);
		stack->frames[depth] = *known;
	}
	return stack;
}

static void add_stacks(struct join *join, struct profile *profile)
{
	struct profile *sum = join->sum.profile;
	size_t *threads = add_threads(join, profile);
	const struct frame **frames = alloc_zeroed(profile->frames.all.count, sizeof(void *));
	EACH(stack, &profile->stacks)
		profile_add_stack(sum, translate(sum, stack, threads, frames));
	EACH(stack, &profile->survey)
		profile_add_surveyed(sum, translate(sum, stack, threads, frames));
	free(frames);
	free(threads);
	if (sum->stacks.count + sum->survey.count > 2 * join->distinct_stacks) {
		profile_finish(sum);
		join->distinct_stacks = sum->stacks.count + sum->survey.count;
	}
}

// Takes the profile.
static void absorb(struct join *join, struct profile *profile, const char *name)
{
	struct profile *sum = join->sum.profile;
	struct part part = { profile->date, profile->rate, alloc_zeroed(1, sizeof *part.stats) };
	stats_copy(part.stats, &profile->stats);
	list_push(&join->parts, part);
	join->has_several_rates |= profile->rate != sum->rate;
	if (profile->rate > sum->rate)
		rescale(sum, profile->rate);
	else if (profile->rate < sum->rate)
		rescale(profile, sum->rate);
	add_heading(join, profile);
	EACH(warning, &profile->warnings)
		warning_tally_add(&join->warnings, name, *warning);
	add_stacks(join, profile);
	profile_destroy(profile);
}

static void start_sum(struct join *join)
{
	struct profile *first = join->first;
	struct profile *sum = join->sum.profile = profile_create_like(first, DETAIL_ALL);
	sum->is_whole_run = false; // the seconds of several runs are not those of one
	stats_clear(&sum->stats);
	EACH(warning, &sum->warnings)
		free(*warning);
	list_free(&sum->warnings);
	join->first = NULL;
	absorb(join, first, join->first_name);
}

static char *find_misfit(const struct join *join, const struct profile *earlier, const struct profile *profile,
			 const char *name)
{
	if ((earlier->rate > 0) != (profile->rate > 0))
		return alloc_format("cannot join %s and %s: %s has no rate, so its samples have no length; "
				    "write the other as a folded file first",
				    join->first_name, name, profile->rate > 0 ? join->first_name : name);
	if (profile->rate > 0 && earlier->mode != profile->mode)
		return alloc_format(
			"cannot join %s, of mode %s, and %s, of mode %s: their samples mean different things",
			join->first_name, label_mode(earlier->mode), name, label_mode(profile->mode));
	return NULL;
}

static bool count_within_limits(struct join *join, const struct profile *earlier, const struct profile *profile)
{
	double more = rescale_sum_of_counts(profile);
	if (earlier && profile->rate > earlier->rate)
		join->counted *= profile->rate / earlier->rate;
	else if (earlier && profile->rate < earlier->rate)
		more *= earlier->rate / profile->rate;
	join->counted += more;
	join->seconds += profile->stats.seconds;
	return join->counted <= (double)PROFILE_MAX_COUNT && join->seconds <= PROFILE_MAX_SECONDS;
}

char *join_add(struct join *join, struct profile *profile, const char *name)
{
	const struct profile *earlier = join->first ? join->first : join->sum.profile;
	char *misfit = earlier ? find_misfit(join, earlier, profile, name) : NULL;
	if (!misfit && !count_within_limits(join, earlier, profile))
		misfit = alloc_format("cannot %s %s: the counts or the seconds add up to more than a profile can hold",
				      earlier ? "join" : "read", name);
	if (misfit) {
		profile_destroy(profile);
	} else if (!earlier) {
		join->first = profile;
		join->first_name = name;
	} else {
		if (join->first)
			start_sum(join);
		absorb(join, profile, name);
	}
	return misfit;
}

static double seconds_between(struct timespec from, struct timespec until)
{
	return (double)(until.tv_sec - from.tv_sec) + (double)(until.tv_nsec - from.tv_nsec) / NS_PER_SECOND;
}

static int compare_dates(const void *a, const void *b)
{
	return COMPARE(seconds_between(((const struct part *)b)->date, ((const struct part *)a)->date), 0);
}

// Parts with no date are taken to follow each other.
static void add_stats(struct join *join)
{
	struct profile *sum = join->sum.profile;
	list_sort(&join->parts, compare_dates);
	sum->date = (struct timespec){ 0 };
	double end = 0; // of the dated parts so far, in seconds from the sum's date
	EACH(part, &join->parts) {
		double overlap = 0;
		if (part->date.tv_sec) {
			sum->date = sum->date.tv_sec ? sum->date : part->date;
			double start = seconds_between(sum->date, part->date);
			overlap = fmax(end - start, 0);
			end = fmax(end, start + part->stats->seconds);
		}
		stats_join(&sum->stats, part->stats, fmax(sum->stats.seconds - overlap, 0),
			   part->rate > 0 ? sum->rate / part->rate : 1);
		stats_clear(part->stats);
		free(part->stats);
	}
	list_free(&join->parts);
}

static void finish_sum(struct join *join)
{
	struct profile *sum = join->sum.profile;
	add_stats(join);
	if (join->has_several_rates)
		list_push(&sum->warnings,
			  alloc_format("the files' rates differ, so their counts are scaled to %g Hz", sum->rate));
	if (join->has_python_only && !sum->python_only)
		list_push(&sum->warnings,
			  alloc_copy("some of the files have no native frames; --python-only shows all alike"));
	warning_tally_finish(&join->warnings, sum);
	if (!sum->has_causes) { // the survey would cover only some of the time
		EACH(stack, &sum->survey)
			free(stack->frames);
		list_free(&sum->survey);
	}
	profile_finish(sum);
}

struct profile *join_finish(struct join *join)
{
	if (join->sum.profile)
		finish_sum(join);
	struct profile *profile = join->first ? join->first : join->sum.profile;
	roster_free(&join->sum);
	free(join);
	return profile;
}
