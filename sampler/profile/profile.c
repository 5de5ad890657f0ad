#include "profile/profile.h"

#include "common/labels.h"

#include <inttypes.h>
#include <string.h>

#define MAX_COMMAND_IN_ROOT 200

struct profile *profile_create(unsigned detail)
{
	struct profile *profile = alloc_zeroed(1, sizeof *profile);
	profile->frames.detail = detail;
	return profile;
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
	EACH(warning, &profile->warnings)
		free(*warning);
	list_free(&profile->processes);
	list_free(&profile->threads);
	list_free(&profile->stacks);
	list_free(&profile->warnings);
	frames_clear(&profile->frames);
	stats_clear(&profile->stats);
	free(profile);
}

size_t profile_add_process(struct profile *profile, const struct process_info *info)
{
	list_push(&profile->processes, process_info_copy(info));
	return profile->processes.count - 1;
}

size_t profile_add_thread(struct profile *profile, size_t process, pid_t tid, const char *name)
{
	list_push(&profile->threads, ((struct profile_thread){ process, tid, .name = alloc_copy(name) }));
	return profile->threads.count - 1;
}

static char *label_process(const struct process_info *process)
{
	return alloc_format("process %d (%.*s)", process->pid, MAX_COMMAND_IN_ROOT,
			    process_info_short_command(process));
}

static char *label_thread(const struct profile_thread *thread)
{
	return alloc_format("thread %d (%s)", thread->tid, thread->name ? thread->name : "ended");
}

// Frees the label.
static const struct frame *add_root(struct profile *profile, char *label)
{
	const struct frame *root = frames_add_root(&profile->frames, label);
	free(label);
	return root;
}

size_t profile_add_stack(struct profile *profile, const struct profile_stack *stack)
{
	enum { MOST_ADDED = 3 }; // two roots, and the label of an empty stack
	struct profile_thread *thread = &profile->threads.items[stack->thread];
	struct profile_stack copy = *stack;
	copy.frames = alloc_zeroed(stack->depth + MOST_ADDED, sizeof(void *));
	copy.depth = 0;
	if (profile->has_process_roots)
		copy.frames[copy.depth++] =
			add_root(profile, label_process(&profile->processes.items[thread->process]));
	if (profile->has_thread_roots)
		copy.frames[copy.depth++] = add_root(profile, label_thread(thread));
	if (!stack->depth)
		copy.frames[copy.depth++] = frames_add_root(&profile->frames, EMPTY_STACK_LABEL);
	for (size_t i = 0; i < stack->depth; i++)
		copy.frames[copy.depth++] = stack->frames[i];
	thread->count += stack->count;
	list_push(&profile->stacks, copy);
	return profile->stacks.count - 1;
}

static int compare_stacks(const struct profile_stack *a, const struct profile_stack *b)
{
	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i] != b->frames[i])
			return COMPARE(a->frames[i]->index, b->frames[i]->index);
	return a->depth != b->depth ? COMPARE(a->depth, b->depth) : COMPARE(a->thread, b->thread);
}

static int compare_indices(const void *left, const void *right, void *arg)
{
	const struct profile_stack *stacks = arg;
	return compare_stacks(&stacks[*(const size_t *)left], &stacks[*(const size_t *)right]);
}

// Frees the frames of `stack`.
static void merge_stack(struct profile_stack *sum, const struct profile_stack *stack)
{
	sum->count += stack->count;
	for (size_t i = 0; i < TROUBLES; i++)
		sum->troubles[i] += stack->troubles[i];
	free(stack->frames);
}

// Gives the new index of each stack, by its old index. To be freed.
static size_t *sort_and_merge_stacks(struct profile *profile)
{
	size_t count = profile->stacks.count;
	struct profile_stack *unsorted = profile->stacks.items;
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
	profile->stacks = (typeof(profile->stacks)){ sorted, kept, count };
	return new_indices;
}

void profile_finish(struct profile *profile)
{
	frames_sort(&profile->frames);
	size_t *new_indices = sort_and_merge_stacks(profile);
	EACH(thread, &profile->threads)
		EACH(entry, &thread->timeline)
			entry->stack = new_indices[entry->stack];
	free(new_indices);
}

char *profile_title(const struct profile *profile)
{
	return process_info_title(&profile->processes.items[0], profile->processes.count - 1);
}

char *profile_summary(const struct profile *profile)
{
	const struct counts *total = &profile->stats.total;
	return alloc_format("%" PRIu64 " samples in %.1f s at %g Hz, mode %s; %" PRIu64 " with a gap, %" PRIu64
			    " dropped, %" PRIu64 " ticks missed; capture %s",
			    total->samples, profile->stats.seconds, profile->rate, label_mode(profile->mode),
			    total->troubles[TROUBLE_GAP], total->troubles[TROUBLE_DROPPED],
			    total->troubles[TROUBLE_MISSED], stats_capture(&profile->stats));
}

char *profile_thread_title(const struct profile *profile, const struct profile_thread *thread)
{
	char *label = label_thread(thread);
	if (!profile->has_process_roots)
		return label;
	char *title = alloc_format("process %d, %s", profile->processes.items[thread->process].pid, label);
	free(label);
	return title;
}

char *profile_function_title(const struct function *function)
{
	return function->category == CATEGORY_GAP ? alloc_format("<gap: %s>", function->name) :
						    alloc_copy(function->name);
}
