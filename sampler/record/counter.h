// counter.h: counts how often each stack of one process was seen. Without a timeline, it grows with distinct stacks
// and not with time.
#pragma once

#include "profile/profile.h"

#define COUNTER_REMEMBERED_THREADS 256

struct counted_stack {
	size_t index;		       // among `stacks`
	struct counted_thread *thread; // NULL unless threads are kept apart
	unsigned traits;
	size_t depth;
	const mf_site *sites; // innermost first
	uint64_t count;
	uint64_t troubles[TROUBLES]; // in it, or next after it
	uint64_t count_shown;	     // by the live view
};

struct counted_thread {
	size_t index; // among `threads`
	pid_t tid;
	char *name; // the last one known, or NULL
	LIST(struct timeline_entry) timeline;
};

struct counter {
	enum profile_keeps keeps;
	LIST(struct counted_stack *) stacks;
	LIST(struct counted_thread *) threads;
	void *stack_tree, *thread_tree;
	size_t site_count;	// above every site in it
	size_t total_depth;	// of all stacks
	size_t timeline_length; // of all threads

	LIST(struct counted_stack *) just_running;
	struct {
		pid_t tid;
		struct counted_stack *stack;
	} latest[COUNTER_REMEMBERED_THREADS];
};

void counter_add(struct counter *counter, struct mf_process *process, const struct mf_sample *sample, uint64_t ticks);
// Lays missed ticks to the stacks that took so long to sample.
void counter_blame_last_sample(struct counter *counter, uint64_t missed);
// A generous estimate of the bytes that it takes to make a profile from the counter, and to write the profile.
size_t counter_profile_size(const struct counter *counter);
// Leaves it empty, and ready for more.
void counter_clear(struct counter *counter);
