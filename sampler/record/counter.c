#include "record/counter.h"

#include "common/clock.h"

#include <search.h>
#include <string.h>

// Below PROFILE_THREADS, so that a program that keeps starting threads does not make the counter grow for ever.
#define MAX_GIL_HOLDERS 256
#define TASKS_THREAD_NAME "tasks"
// With rarer looks, every wait would seem short.
#define LONGEST_INTERVAL_FOR_SHORT_WAITS 0.1

static int compare_threads(const void *a, const void *b)
{
	return COMPARE(((const struct counted_thread *)a)->tid, ((const struct counted_thread *)b)->tid);
}

static int compare_stacks(const void *left, const void *right)
{
	const struct counted_stack *a = left;
	const struct counted_stack *b = right;
	if (a->thread != b->thread)
		return a->thread && b->thread ? compare_threads(a->thread, b->thread) : a->thread ? 1 : -1;
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	if (a->is_surveyed != b->is_surveyed)
		return COMPARE(a->is_surveyed, b->is_surveyed);
	int order = state_compare(&a->state, &b->state);
	return order || !a->depth ? order : memcmp(a->sites, b->sites, a->depth * sizeof *a->sites);
}

static struct counted_thread *note_thread(struct counter *counter, struct mf_process *process, pid_t tid)
{
	struct counted_thread key = { .index = counter->threads.count, .tid = tid };
	struct counted_thread **slot = ALLOC_RETRY(tsearch(&key, &counter->thread_tree, compare_threads));
	if (*slot == &key) {
		*slot = alloc_clone(&key, sizeof key);
		list_push(&counter->threads, *slot);
	}
	struct counted_thread *thread = *slot;
	const char *name = tid ? mf_process_thread_name(process, tid) : TASKS_THREAD_NAME;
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
	size_t text_size = key->state.awaited ? strlen(key->state.awaited) + 1 : 0;
	struct counted_stack *stack = *slot = alloc_zeroed(1, sizeof *stack + size + text_size);
	*stack = *key;
	if (text_size)
		stack->state.awaited = memcpy((char *)(stack + 1) + size, key->state.awaited, text_size);
	stack->index = counter->stacks.count;
	stack->sites = size ? memcpy(stack + 1, key->sites, size) : NULL;
	for (size_t i = 0; i < key->depth; i++)
		if (key->sites[i] >= counter->site_count)
			counter->site_count = key->sites[i] + 1;
	counter->total_depth += key->depth;
	list_push(&counter->stacks, stack);
	return stack;
}

static struct stack_state state_of(const struct mf_thread *thread)
{
	return (struct stack_state){
		.traits = (thread->state != MF_THREAD_RUNNING ? TRAIT_WAITING : 0) |
			  (thread->gil == MF_GIL_HELD ? TRAIT_HOLDS_GIL : 0) |
			  (thread->collecting ? TRAIT_COLLECTING : 0),
		.cause = thread->cause,
		.awaited = thread->awaited,
	};
}

static struct measures measures_of(const struct mf_thread *thread, uint64_t ticks, double interval)
{
	struct measures measures = {
		.count = ticks,
		.looks = 1,
		.troubles[TROUBLE_GAP] = thread->complete ? 0 : ticks,
		.longest_wait = (double)thread->wait_ns / NS_PER_SECOND,
		.longest_turn = (double)thread->turn_ns / NS_PER_SECOND,
		.longest_collection = (double)thread->collection_ns / NS_PER_SECOND,
	};
	if (thread->state != MF_THREAD_RUNNING && measures.longest_wait < SHORT_WAIT_SECONDS &&
	    interval <= LONGEST_INTERVAL_FOR_SHORT_WAITS)
		measures.in_short_waits = ticks;
	if (measures.longest_turn >= LONG_TURN_SECONDS)
		measures.in_long_turns = ticks;
	return measures;
}

static void add_measures(struct counted_stack *stack, const struct measures *more)
{
	measures_add(&stack->all, more);
	measures_add(&stack->unshown, more);
}

static bool keeps_apart(const struct counter *counter, const struct mf_thread *thread)
{
	if (counter->keeps != PROFILE_GIL_HOLDERS)
		return counter->keeps >= PROFILE_THREADS;
	return thread->gil == MF_GIL_HELD &&
	       (counter->threads.count < MAX_GIL_HOLDERS ||
		tfind(&(struct counted_thread){ .tid = thread->tid }, &counter->thread_tree, compare_threads));
}

static struct counted_stack *note_thread_and_stack(struct counter *counter, struct mf_process *process,
						   const struct mf_thread *thread, bool is_surveyed)
{
	struct counted_stack key = {
		.thread = keeps_apart(counter, thread) ? note_thread(counter, process, thread->tid) : NULL,
		.is_surveyed = is_surveyed,
		.state = state_of(thread),
		.depth = thread->depth,
		.sites = thread->sites,
	};
	return note_stack(counter, &key);
}

void counter_add(struct counter *counter, struct mf_process *process, const struct mf_sample *sample, uint64_t ticks)
{
	counter->just_running.count = 0;
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct mf_thread *thread = sample->threads[i];
		struct counted_stack *stack = note_thread_and_stack(counter, process, thread, false);
		struct measures measures = measures_of(thread, ticks + thread->arrears, 1 / counter->rate);
		add_measures(stack, &measures);
		if (counter->keeps == PROFILE_TIMELINES && stack->thread)
			tracks_add_sampled(&counter->tracks, &stack->thread->track, thread, stack->index,
					   measures.count);
		if (thread->state == MF_THREAD_RUNNING)
			list_push(&counter->just_running, stack);
		counter->latest[thread->tid % COUNTER_REMEMBERED_THREADS].tid = thread->tid;
		counter->latest[thread->tid % COUNTER_REMEMBERED_THREADS].stack = stack;
	}
	for (size_t i = 0; i < sample->dropped; i++) {
		pid_t tid = sample->dropped_threads[i]->tid;
		if (counter->keeps == PROFILE_TIMELINES)
			tracks_add_dropped(&counter->tracks, &note_thread(counter, process, tid)->track);
		if (counter->latest[tid % COUNTER_REMEMBERED_THREADS].tid == tid)
			add_measures(counter->latest[tid % COUNTER_REMEMBERED_THREADS].stack,
				     &(struct measures){ .troubles[TROUBLE_DROPPED] = ticks });
	}
}

void counter_add_survey(struct counter *counter, struct mf_process *process, const struct mf_sample *survey,
			uint64_t ticks, double interval)
{
	for (size_t i = 0; i < survey->thread_count; i++) {
		struct measures measures = measures_of(survey->threads[i], ticks, interval);
		struct counted_stack *stack = note_thread_and_stack(counter, process, survey->threads[i], true);
		add_measures(stack, &measures);
		if (counter->keeps == PROFILE_TIMELINES && stack->thread)
			tracks_add_surveyed(&counter->tracks, &stack->thread->track, survey->threads[i], stack->index);
	}
}

uint64_t counter_add_tasks(struct counter *counter, const struct mf_task_look *look)
{
	uint64_t ticks = counter->ticks - counter->ticks_of_tasks;
	counter->ticks_of_tasks = counter->ticks;
	struct counted_thread *thread = ticks && look->chain_count ? note_thread(counter, NULL, 0) : NULL;
	for (size_t i = 0; thread && i < look->chain_count; i++) {
		const struct mf_await_chain *chain = look->chains[i];
		struct counted_stack key = { .thread = thread,
					     .state.traits = TRAIT_TASK | TRAIT_WAITING,
					     .depth = chain->depth,
					     .sites = chain->sites };
		struct measures measures = { .count = chain->count * ticks, .looks = chain->count };
		measures.troubles[TROUBLE_GAP] = chain->gap_reason ? measures.count : 0;
		add_measures(note_stack(counter, &key), &measures);
	}
	return ticks;
}

void counter_blame_last_sample(struct counter *counter, uint64_t missed)
{
	EACH(stack, &counter->just_running)
		add_measures(*stack, &(struct measures){ .troubles[TROUBLE_MISSED] = missed });
}

size_t counter_profile_size(const struct counter *counter)
{
	enum {
		PROFILES = 2,		  // the whole one, and that of one output
		STACK_COPIES = 3,	  // sorting makes one more
		BYTES_FOR_A_STACK = 96,	  // the root frames, malloc's header, and indices for sorting
		BYTES_FOR_A_SITE = 1536,  // frames, functions, texts, and a format's copy of the texts
		BYTES_FOR_A_THREAD = 256, // the name and the root frame
		MARGIN = 2,		  // for inlined calls, and so that either half of the reserve is enough
	};
	return MARGIN *
	       (counter->stacks.count * (STACK_COPIES * sizeof(struct profile_stack) + BYTES_FOR_A_STACK) +
		PROFILES * counter->total_depth * sizeof(void *) + counter->site_count * BYTES_FOR_A_SITE +
		counter->threads.count * BYTES_FOR_A_THREAD + PROFILES * tracks_profile_size(&counter->tracks));
}

void counter_clear(struct counter *counter)
{
	tdestroy(counter->stack_tree, free);
	EACH(thread, &counter->threads) {
		free((*thread)->name);
		thread_track_free(&(*thread)->track);
	}
	tdestroy(counter->thread_tree, free);
	list_free(&counter->stacks);
	list_free(&counter->threads);
	list_free(&counter->just_running);
	*counter = (struct counter){ .keeps = counter->keeps,
				     .rate = counter->rate,
				     .tracks = tracks_free(&counter->tracks) };
}
