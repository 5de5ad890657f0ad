#include "record/profile.h"

#include <search.h>
#include <string.h>

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(((const struct profile_thread *)a)->tid, ((const struct profile_thread *)b)->tid);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct profile_stack *a = left;
	const struct profile_stack *b = right;
	if (a->thread != b->thread)
		return compare_threads(a->thread, b->thread);
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	if (a->traits != b->traits)
		return COMPARE(a->traits, b->traits);
	return a->depth ? memcmp(a->sites, b->sites, a->depth * sizeof *a->sites) : 0;
}

static struct profile_thread *note_thread(struct profile *profile, struct mf_process *process, pid_t tid)
{
	struct profile_thread key = { .index = profile->threads.count, .tid = tid };
	struct profile_thread **slot = alloc_need(tsearch(&key, &profile->thread_tree, compare_threads));
	if (*slot == &key) {
		*slot = memcpy(alloc_zeroed(1, sizeof key), &key, sizeof key);
		list_push(&profile->threads, *slot);
	}
	struct profile_thread *thread = *slot;
	const char *name = mf_process_thread_name(process, tid);
	if (name && (!thread->name || strcmp(name, thread->name) != 0)) {
		free(thread->name);
		thread->name = alloc_copy(name);
	}
	return thread;
}

static struct profile_stack *note_stack(struct profile *profile, const struct profile_stack *key)
{
	struct profile_stack **slot = alloc_need(tsearch(key, &profile->stack_tree, compare_stacks));
	if (*slot != key)
		return *slot;
	size_t size = key->depth * sizeof *key->sites;
	struct profile_stack *stack = *slot = alloc_zeroed(1, sizeof *stack + size);
	*stack = *key;
	stack->sites = size ? memcpy(stack + 1, key->sites, size) : NULL;
	for (size_t i = 0; i < key->depth; i++)
		if (key->sites[i] >= profile->site_count)
			profile->site_count = key->sites[i] + 1;
	list_push(&profile->stacks, stack);
	return stack;
}

static void extend_timeline(const struct profile_stack *stack, uint64_t ticks)
{
	typeof(stack->thread->timeline) *timeline = &stack->thread->timeline;
	if (timeline->count && timeline->items[timeline->count - 1].stack == stack)
		timeline->items[timeline->count - 1].ticks += ticks;
	else
		list_push(timeline, ((struct timeline_entry){ stack, ticks }));
}

static unsigned traits_of(const struct mf_thread *thread)
{
	return (thread->state != MF_THREAD_RUNNING ? PROFILE_WAITING : 0) |
	       (thread->gil == MF_GIL_HELD ? PROFILE_HOLDS_GIL : 0) | (thread->collecting ? PROFILE_COLLECTING : 0);
}

void profile_add(struct profile *profile, struct mf_process *process, const struct mf_sample *sample, uint64_t ticks)
{
	profile->just_running.count = 0;
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct mf_thread *thread = sample->threads[i];
		struct profile_stack key = {
			.thread = profile->keeps >= PROFILE_THREADS ? note_thread(profile, process, thread->tid) : NULL,
			.traits = traits_of(thread),
			.depth = thread->depth,
			.sites = thread->sites,
		};
		struct profile_stack *stack = note_stack(profile, &key);
		stack->count += ticks;
		stack->troubles[TROUBLE_GAP] += thread->complete ? 0 : ticks;
		if (profile->keeps == PROFILE_TIMELINES && stack->thread)
			extend_timeline(stack, ticks);
		if (thread->state == MF_THREAD_RUNNING)
			list_push(&profile->just_running, stack);
		profile->latest[thread->tid % PROFILE_REMEMBERED_THREADS].tid = thread->tid;
		profile->latest[thread->tid % PROFILE_REMEMBERED_THREADS].stack = stack;
	}
	for (size_t i = 0; i < sample->dropped; i++) {
		pid_t tid = sample->dropped_threads[i]->tid;
		if (profile->latest[tid % PROFILE_REMEMBERED_THREADS].tid == tid)
			profile->latest[tid % PROFILE_REMEMBERED_THREADS].stack->troubles[TROUBLE_DROPPED] += ticks;
	}
}

void profile_blame_last_sample(struct profile *profile, uint64_t missed)
{
	EACH(stack, &profile->just_running)
		(*stack)->troubles[TROUBLE_MISSED] += missed;
}

void profile_clear(struct profile *profile)
{
	tdestroy(profile->stack_tree, free);
	EACH(thread, &profile->threads) {
		free((*thread)->name);
		list_free(&(*thread)->timeline);
	}
	tdestroy(profile->thread_tree, free);
	list_free(&profile->stacks);
	list_free(&profile->threads);
	list_free(&profile->just_running);
	*profile = (struct profile){ .keeps = profile->keeps };
}
