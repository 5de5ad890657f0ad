#include "profile/profile.h"

#include <search.h>
#include <string.h>

struct profile *profile_create(unsigned detail)
{
	struct profile *profile = alloc_zeroed(1, sizeof *profile);
	profile->frames.detail = detail;
	return profile;
}

struct profile *profile_create_like(const struct profile *other, unsigned detail)
{
	struct profile *profile = profile_create(detail);
	profile->date = other->date;
	profile->rate = other->rate;
	profile->mode = other->mode;
	profile->python_only = other->python_only;
	profile->infers_workers = other->infers_workers;
	profile->has_states = other->has_states;
	profile->has_causes = other->has_causes;
	profile->is_whole_run = other->is_whole_run;
	profile->ran_out_of_memory = other->ran_out_of_memory;
	profile->lacks_some_threads = other->lacks_some_threads;
	stats_copy(&profile->stats, &other->stats);
	EACH(warning, &other->warnings)
		list_push(&profile->warnings, alloc_copy(*warning));
	return profile;
}

static void destroy_comparison(struct comparison *comparison)
{
	if (!comparison)
		return;
	free(comparison->base_title);
	free(comparison->base_origin);
	free(comparison->base_summary);
	free(comparison);
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	EACH(process, &profile->processes)
		process_info_free(process);
	EACH(thread, &profile->threads) {
		free(thread->name);
		list_free(&thread->timeline);
	}
	EACH(stack, &profile->stacks)
		free(stack->frames);
	EACH(stack, &profile->survey)
		free(stack->frames);
	EACH(warning, &profile->warnings)
		free(*warning);
	list_free(&profile->processes);
	list_free(&profile->threads);
	list_free(&profile->stacks);
	list_free(&profile->survey);
	list_free(&profile->memory);
	list_free(&profile->warnings);
	tdestroy(profile->awaited_tree, free);
	destroy_comparison(profile->comparison);
	frames_clear(&profile->frames);
	stats_clear(&profile->stats);
	free(profile);
}

size_t profile_add_process(struct profile *profile, const struct process_info *info)
{
	list_push(&profile->processes, process_info_copy(info));
	const char *first_host = profile->processes.items[0].host;
	profile->has_several_hosts |= info->host && (!first_host || strcmp(info->host, first_host) != 0);
	return profile->processes.count - 1;
}

size_t profile_add_thread(struct profile *profile, size_t process, pid_t tid, const char *name)
{
	list_push(&profile->threads, ((struct profile_thread){ process, tid, .name = alloc_copy(name) }));
	return profile->threads.count - 1;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

static const char *keep_awaited(struct profile *profile, const char *text)
{
	if (!text)
		return NULL;
	const char **slot = ALLOC_RETRY(tsearch(text, &profile->awaited_tree, compare_texts));
	return *slot == text ? *slot = alloc_copy(text) : *slot;
}

static struct profile_stack copy_stack(struct profile *profile, const struct profile_stack *stack)
{
	struct profile_stack copy = *stack;
	copy.depth = stack->depth ? stack->depth : 1;
	copy.frames = alloc_zeroed(copy.depth, sizeof(void *));
	if (stack->depth)
		memcpy(copy.frames, stack->frames, stack->depth * sizeof(void *));
	else
		copy.frames[0] = frames_add_root(&profile->frames, EMPTY_STACK_LABEL);
	copy.state.awaited = keep_awaited(profile, stack->state.awaited);
	return copy;
}

size_t profile_add_stack(struct profile *profile, const struct profile_stack *stack)
{
	profile->threads.items[stack->thread].count += stack->measures.count;
	list_push(&profile->stacks, copy_stack(profile, stack));
	return profile->stacks.count - 1;
}

size_t profile_add_surveyed(struct profile *profile, const struct profile_stack *stack)
{
	list_push(&profile->survey, copy_stack(profile, stack));
	return profile->survey.count - 1;
}

static int compare_stacks(const struct profile_stack *a, const struct profile_stack *b)
{
	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i] != b->frames[i])
			return COMPARE(a->frames[i]->index, b->frames[i]->index);
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : state_compare(&a->state, &b->state);
}

static int compare_indices(const void *left, const void *right, void *arg)
{
	const struct profile_stack *stacks = arg;
	return compare_stacks(&stacks[*(const size_t *)left], &stacks[*(const size_t *)right]);
}

// Frees the frames of `stack`.
static void merge_stack(struct profile_stack *sum, const struct profile_stack *stack)
{
	measures_add(&sum->measures, &stack->measures);
	free(stack->frames);
}

// Gives the new index of each stack, by its old index. To be freed.
static size_t *sort_and_merge_stacks(struct stack_list *stacks)
{
	size_t count = stacks->count;
	struct profile_stack *unsorted = stacks->items;
	size_t *order = alloc_zeroed(count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof *order, compare_indices, unsorted);

	struct profile_stack *sorted = alloc_zeroed(count, sizeof *sorted);
	size_t *new_indices = alloc_zeroed(count, sizeof *new_indices);
	size_t kept = 0;
	for (size_t i = 0; i < count; i++) {
		const struct profile_stack *stack = &unsorted[order[i]];
		if (kept && compare_stacks(&sorted[kept - 1], stack) == 0)
			merge_stack(&sorted[kept - 1], stack);
		else
			sorted[kept++] = *stack;
		new_indices[order[i]] = kept - 1;
	}
	free(order);
	free(unsorted);
	*stacks = (struct stack_list){ sorted, kept, count };
	return new_indices;
}

void profile_finish(struct profile *profile)
{
	frames_sort(&profile->frames);
	size_t *new_survey_indices = sort_and_merge_stacks(&profile->survey);
	size_t *new_indices = sort_and_merge_stacks(&profile->stacks);
	EACH(thread, &profile->threads)
		timeline_renumber(&thread->timeline, new_indices, new_survey_indices);
	free(new_survey_indices);
	free(new_indices);
	profile->split = (struct split){ 0 };
	EACH(stack, &profile->stacks)
		split_add(&profile->split, profile_process_of(profile, stack), &stack->state, stack->measures.count);
}

bool profile_have_same_frames(const struct profile_stack *a, const struct profile_stack *b)
{
	return a->depth == b->depth && memcmp(a->frames, b->frames, a->depth * sizeof(void *)) == 0;
}

double profile_sample_seconds(const struct profile *profile)
{
	const struct counts *total = &profile->stats.total;
	uint64_t missed = total->troubles[TROUBLE_MISSED];
	if (!(profile->rate > 0))
		return 0;
	return (total->ticks > missed ? (double)total->ticks / (double)(total->ticks - missed) : 1) / profile->rate;
}

double profile_counted_seconds(const struct profile *profile)
{
	if (!(profile->rate > 0))
		return 0;
	double by_ticks = (double)profile->stats.total.ticks / profile->rate;
	bool has_overlap = by_ticks > profile->stats.seconds + 1 / profile->rate;
	return has_overlap ? profile->stats.seconds : by_ticks;
}
