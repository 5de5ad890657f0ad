// profile.h: the result of a recording, as a value. A profile owns all of its data, and refers to no live process.
//
// To build a profile: create it and set its heading; add processes, threads, frames (frames.h) and stacks; fill in the
// timelines; and call profile_finish. A recording or a saved file gives a *whole* profile, which has all detail and no
// root frames. shape.h makes from it the profile that one output shows, which is all that a format sees.
#pragma once

#include "profile/process_info.h"
#include "profile/split.h"
#include "profile/stats.h"
#include "profile/timeline.h"

#include <time.h>

// How much a profile tells apart. Each level includes the levels before it.
enum profile_keeps { PROFILE_STACKS, PROFILE_GIL_HOLDERS, PROFILE_THREADS, PROFILE_TIMELINES };

// What a sample can say of its origin, in a format that has labels.
enum profile_label { PROFILE_LABEL_PID = 1 << 0, PROFILE_LABEL_TID = 1 << 1, PROFILE_LABEL_THREAD = 1 << 2 };

struct profile_thread {
	size_t process;		  // an index into `processes`
	pid_t tid;		  // 0 stands for those threads of the process that are not kept apart
	char *name;		  // NULL if not known
	uint64_t count;		  // of samples
	struct timeline timeline; // empty below PROFILE_TIMELINES
};

struct profile_stack {
	size_t thread;		     // an index into `threads`
	size_t depth;		     // at least 1
	const struct frame **frames; // from the root, inlined calls included
	struct stack_state state;
	struct measures measures;
};

struct stack_list {
	struct profile_stack *items;
	size_t count, capacity;
};

// What the figures of a comparison mean.
enum comparison_unit {
	UNIT_SECONDS, // both profiles cover a command from its start to its end
	UNIT_LOAD,    // seconds for each second of the recording
	UNIT_SHARE,   // of all samples, since a profile does not tell how long it is
};

// Each is judged by itself: a thousand tasks must not drown a change in one thread.
enum compared_kind { COMPARED_THREADS, COMPARED_TASKS, COMPARED_WAITS, COMPARED_KINDS }; // the last are the survey's

struct side {
	double worth;				// of one sample, in the comparison's unit
	uint64_t busy[COMPARED_KINDS];		// samples that are not idle
	double samples_in_look[COMPARED_KINDS]; // on average; at least 1
};

struct comparison {
	enum comparison_unit unit;
	struct side base, now;
	char *base_title, *base_origin, *base_summary;
};

struct profile {
	// The heading.
	struct timespec date; // of the recording's start, which is the timelines' time 0; 0 if not known
	double rate;	      // 0 if not known, and then neither are the mode and the statistics, apart from `samples`
	enum mf_mode mode;
	bool python_only, infers_workers;
	bool has_states;   // stacks have their traits and `code`, which old and foreign files lack
	bool has_causes;   // waits have their causes and lengths, and outside mode wall there is a survey
	bool is_whole_run; // of a command, from its start to its end
	// Each stack starts with a frame for its process, or its thread. A whole profile only asks for such roots.
	bool has_process_roots, has_thread_roots;
	bool lacks_some_threads; // a shape has left them out
	bool ran_out_of_memory;	 // the recording ended early for lack of memory
	unsigned omitted_labels; // a set of enum profile_label
	struct stats stats;

	LIST(struct process_info) processes; // at least one; the first is the process that the user named
	bool has_several_hosts;
	LIST(struct profile_thread) threads;
	struct frames frames;
	struct stack_list stacks; // once finished: distinct, and sorted by their frames first
	// In modes cpu and gil: all threads as mode wall would count them, but with no frames for a running thread.
	// These are not samples, and only reports and timelines show them.
	struct stack_list survey;
	LIST(struct memory_reading) memory; // by process, then oldest first; empty below PROFILE_TIMELINES
	void *awaited_tree;		    // owns the stacks' texts
	struct split split;		    // once finished
	LIST(char *) warnings;
	struct comparison *comparison; // NULL except in the result of profile_compare
};

// `detail` is a set of enum frame_detail.
struct profile *profile_create(unsigned detail);
// With the other profile's heading and warnings, and nothing else.
struct profile *profile_create_like(const struct profile *other, unsigned detail);
// NULL is ignored.
void profile_destroy(struct profile *profile);

// Both copy their arguments, and give the index of the new item.
size_t profile_add_process(struct profile *profile, const struct process_info *info);
size_t profile_add_thread(struct profile *profile, size_t process, pid_t tid, const char *name);
// Copies the stack, whose frames must come from the profile's `frames`. The stack's depth may be 0.
// Gives the index by which timelines refer to the stack.
size_t profile_add_stack(struct profile *profile, const struct profile_stack *stack);
size_t profile_add_surveyed(struct profile *profile, const struct profile_stack *stack);
// Sorts frames and stacks, merges equal stacks, renumbers the timelines to match, and works out the split.
void profile_finish(struct profile *profile);

static inline const struct process_info *profile_process_of(const struct profile *profile,
							    const struct profile_stack *stack)
{
	return &profile->processes.items[profile->threads.items[stack->thread].process];
}

// Neighbours in a finished profile may differ only in their thread or their state.
bool profile_have_same_frames(const struct profile_stack *a, const struct profile_stack *b);
// The time that one sample stands for: more than a tick, if ticks were missed. 0 if the rate is not known.
double profile_sample_seconds(const struct profile *profile);
// The time that the samples stand for, by which averages divide: whole ticks, and so up to a tick off the clock.
// Joined files that ran side by side count once, by the clock. 0 if the rate is not known.
double profile_counted_seconds(const struct profile *profile);
