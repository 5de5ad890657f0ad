#include "record/counter.h"

#include <search.h>
#include <string.h>

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(((const struct counted_thread *)a)->tid, ((const struct counted_thread *)b)->tid);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct counted_stack *a = left;
	const struct counted_stack *b = right;
	if (a->thread != b->thread)
		return compare_threads(a->thread, b->thread);
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	if (a->traits != b->traits)
		return COMPARE(a->traits, b->traits);
	return a->depth ? memcmp(a->sites, b->sites, a->depth * sizeof *a->sites) : 0;
}

static struct counted_thread *note_thread(struct counter *counter, struct mf_process *process, pid_t tid)
{
	struct counted_thread key = { .index = counter->threads.count, .tid = tid };
	struct counted_thread **slot = ALLOC_RETRY(tsearch(&key, &counter->thread_tree, compare_threads));
	if (*slot == &key) {
		*slot = memcpy(alloc_zeroed(1, sizeof key), &key, sizeof key);
		list_push(&counter->threads, *slot);
	}
	struct counted_thread *thread = *slot;
	const char *name = mf_process_thread_name(process, tid);
	if (name && (!thread->name || strcmp(name, thread->name) != 0)) {
		free(thread->name);
		thread->name = alloc_copy(name);
	}
	return thread;
}

static struct counted_stack *note_stack(struct counter *counter, const struct counted_stack *key)
{
	struct counted_stack **slot = ALLOC_RETRY(tsearch(key, &counter->stack_tree, compare_stacks));
	if (*slot != key)
		return *slot;
	size_t size = key->depth * sizeof *key->sites;
	struct counted_stack *stack = *slot = alloc_zeroed(1, sizeof *stack + size);
	*stack = *key;
	stack->index = counter->stacks.count;
	stack->sites = size ? memcpy(stack + 1, key->sites, size) : NULL;
	for (size_t i = 0; i < key->depth; i++)
		if (key->sites[i] >= counter->site_count)
			counter->site_count = key->sites[i] + 1;
	counter->total_depth += key->depth;
	list_push(&counter->stacks, stack);
	return stack;
}

static void extend_timeline(struct counter *counter, const struct counted_stack *stack, uint64_t ticks)
{
	typeof(stack->thread->timeline) *timeline = &stack->thread->timeline;
	if (timeline->count && timeline->items[timeline->count - 1].stack == stack->index) {
		timeline->items[timeline->count - 1].ticks += ticks;
		return;
	}
	list_push(timeline, ((struct timeline_entry){ stack->index, ticks }));
	counter->timeline_length++;
}

static unsigned traits_of(const struct mf_thread *thread)
{
	return (thread->state != MF_THREAD_RUNNING ? TRAIT_WAITING : 0) |
	       (thread->gil == MF_GIL_HELD ? TRAIT_HOLDS_GIL : 0) | (thread->collecting ? TRAIT_COLLECTING : 0);
}

void counter_add(struct counter *counter, struct mf_process *process, const struct mf_sample *sample, uint64_t ticks)
{
	counter->just_running.count = 0;
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct mf_thread *thread = sample->threads[i];
		struct counted_stack key = {
			.thread = counter->keeps >= PROFILE_THREADS ? note_thread(counter, process, thread->tid) : NULL,
			.traits = traits_of(thread),
			.depth = thread->depth,
			.sites = thread->sites,
		};
		struct counted_stack *stack = note_stack(counter, &key);
		uint64_t weight = ticks + thread->arrears;
		stack->count += weight;
		stack->troubles[TROUBLE_GAP] += thread->complete ? 0 : weight;
		if (counter->keeps == PROFILE_TIMELINES && stack->thread)
			extend_timeline(counter, stack, weight);
		if (thread->state == MF_THREAD_RUNNING)
			list_push(&counter->just_running, stack);
		counter->latest[thread->tid % COUNTER_REMEMBERED_THREADS].tid = thread->tid;
		counter->latest[thread->tid % COUNTER_REMEMBERED_THREADS].stack = stack;
	}
	for (size_t i = 0; i < sample->dropped; i++) {
		pid_t tid = sample->dropped_threads[i]->tid;
		if (counter->latest[tid % COUNTER_REMEMBERED_THREADS].tid == tid)
			counter->latest[tid % COUNTER_REMEMBERED_THREADS].stack->troubles[TROUBLE_DROPPED] += ticks;
	}
}

void counter_blame_last_sample(struct counter *counter, uint64_t missed)
{
	EACH(stack, &counter->just_running)
		(*stack)->troubles[TROUBLE_MISSED] += missed;
}

size_t counter_profile_size(const struct counter *counter)
{
	enum {
		STACK_COPIES = 2,	  // sorting makes the second copy
		BYTES_FOR_A_STACK = 64,	  // the root frames, malloc's header, and indices for sorting
		BYTES_FOR_A_SITE = 1024,  // frames, functions, texts, and a format's copy of the texts
		BYTES_FOR_A_THREAD = 256, // the name and the root frame
		MARGIN = 2,		  // for inlined calls, and so that either half of the reserve is enough
	};
	return MARGIN *
	       (counter->stacks.count * (STACK_COPIES * sizeof(struct profile_stack) + BYTES_FOR_A_STACK) +
		counter->total_depth * sizeof(void *) + counter->site_count * BYTES_FOR_A_SITE +
		counter->threads.count * BYTES_FOR_A_THREAD + counter->timeline_length * sizeof(struct timeline_entry));
}

void counter_clear(struct counter *counter)
{
	tdestroy(counter->stack_tree, free);
	EACH(thread, &counter->threads) {
		free((*thread)->name);
		list_free(&(*thread)->timeline);
	}
	tdestroy(counter->thread_tree, free);
	list_free(&counter->stacks);
	list_free(&counter->threads);
	list_free(&counter->just_running);
	*counter = (struct counter){ .keeps = counter->keeps };
}
