// counter.h: counts how often each stack of sites was seen in one process, while recording. Without timelines, a
// counter grows with the number of distinct stacks, and not with time.
#pragma once

#include "record/tracks.h"

#define COUNTER_REMEMBERED_THREADS 256

struct counted_stack {
	size_t index;		       // among `stacks`
	struct counted_thread *thread; // NULL unless the thread is kept apart
	bool is_surveyed;
	struct stack_state state; // without what only names can tell; the counter owns the text
	size_t depth;
	const mf_site *sites; // innermost first
	struct measures all;
	struct measures unshown; // the part that the live view has not been given
};

struct counted_thread {
	size_t index; // among `threads`
	pid_t tid;
	char *name; // the latest known name, or NULL
	struct thread_track track;
};

struct counter {
	enum profile_keeps keeps;
	LIST(struct counted_stack *) stacks;
	LIST(struct counted_thread *) threads;
	void *stack_tree, *thread_tree;
	double rate;
	uint64_t ticks, unshown_ticks; // at which the process was sampled
	uint64_t ticks_of_tasks;       // those of `ticks` that looks at tasks have counted for
	size_t site_count;	       // greater than every counted site
	size_t total_depth;	       // of all stacks
	struct tracks tracks;	       // with PROFILE_TIMELINES

	LIST(struct counted_stack *) just_running; // the stacks of the last sample's running threads
	// Recent threads' last stacks, by a hash of the id. A dropped sample is charged to its thread's last stack.
	struct {
		pid_t tid;
		struct counted_stack *stack;
	} latest[COUNTER_REMEMBERED_THREADS];
};

// Each stack of the sample counts for `ticks`.
void counter_add(struct counter *counter, struct mf_process *process, const struct mf_sample *sample, uint64_t ticks);
// Likewise for a survey, which was made `interval` seconds after the last one.
void counter_add_survey(struct counter *counter, struct mf_process *process, const struct mf_sample *survey,
			uint64_t ticks, double interval);
// Counts the chains for the ticks since the last look, under one thread that stands for all tasks. Gives those ticks.
uint64_t counter_add_tasks(struct counter *counter, const struct mf_task_look *look);
// Charges missed ticks to the running stacks of the last sample, which was slow.
void counter_blame_last_sample(struct counter *counter, uint64_t missed);
// A generous estimate of the bytes needed to make a profile from the counter, and to write the profile.
size_t counter_profile_size(const struct counter *counter);
// Frees all counts, and keeps `keeps` and `rate`.
void counter_clear(struct counter *counter);
