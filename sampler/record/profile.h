// profile.h: counts how often each stack of one process was seen. Without a timeline, it grows with distinct stacks
// and not with time.
#pragma once

#include "common/list.h"
#include "record/stats.h"

#define PROFILE_REMEMBERED_THREADS 256

enum profile_trait {
	PROFILE_WAITING = 1 << 0,
	PROFILE_HOLDS_GIL = 1 << 1,
	PROFILE_COLLECTING = 1 << 2,
};

struct profile_stack {
	struct profile_thread *thread; // NULL unless threads are kept apart
	unsigned traits;
	size_t depth;
	const mf_site *sites; // innermost first
	uint64_t count;
	uint64_t troubles[TROUBLES]; // in it, or next after it
	uint64_t count_shown;	     // by the live view
	size_t named;		     // its place among the stacks of the latest recording
};

struct timeline_entry {
	const struct profile_stack *stack;
	uint64_t ticks;
};

struct profile_thread {
	size_t index; // among `threads`
	pid_t tid;
	char *name; // the last one known, or NULL
	LIST(struct timeline_entry) timeline;
};

enum profile_keeps { PROFILE_STACKS, PROFILE_THREADS, PROFILE_TIMELINES }; // each includes the one before

struct profile {
	enum profile_keeps keeps;
	LIST(struct profile_stack *) stacks;
	LIST(struct profile_thread *) threads;
	void *stack_tree, *thread_tree;
	size_t site_count; // above every site in it

	LIST(struct profile_stack *) just_running;
	struct {
		pid_t tid;
		struct profile_stack *stack;
	} latest[PROFILE_REMEMBERED_THREADS];
};

void profile_add(struct profile *profile, struct mf_process *process, const struct mf_sample *sample, uint64_t ticks);
// Lays missed ticks to the stacks that took so long to sample.
void profile_blame_last_sample(struct profile *profile, uint64_t missed);
// Leaves it empty, and ready for more.
void profile_clear(struct profile *profile);
