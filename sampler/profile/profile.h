// profile.h: the result of a recording, as a value. A profile owns all of its data, and refers to no live process.
//
// To build a profile: create it and set its heading; add processes, threads, frames (frames.h) and stacks; fill in the
// timelines and the split; and call profile_finish. The formats only read a finished profile.
#pragma once

#include "profile/process_info.h"
#include "profile/split.h"
#include "profile/stats.h"

#include <time.h>

// Stands for a sample with no frames to show.
#define EMPTY_STACK_LABEL "<no Python frames>"

// How much a profile tells apart. Each level includes the levels before it.
enum profile_keeps { PROFILE_STACKS, PROFILE_THREADS, PROFILE_TIMELINES };

// What a sample can say of its origin, in a format that has labels.
enum profile_label { PROFILE_LABEL_PID = 1 << 0, PROFILE_LABEL_TID = 1 << 1, PROFILE_LABEL_THREAD = 1 << 2 };

// A thread was seen in one stack for some ticks in a row.
struct timeline_entry {
	size_t stack; // an index into the list of stacks
	uint64_t ticks;
};

struct profile_thread {
	size_t process; // an index into `processes`
	pid_t tid;	// 0 stands for all threads of the process, in a profile that does not keep threads apart
	char *name;	// NULL if not known
	uint64_t count; // of samples
	LIST(struct timeline_entry) timeline; // oldest first; empty below PROFILE_TIMELINES
};

struct profile_stack {
	size_t thread;		     // an index into `threads`
	size_t depth;		     // at least 1
	const struct frame **frames; // from the root, inlined calls included
	uint64_t count;		     // of samples
	uint64_t troubles[TROUBLES]; // in the stack's samples, or right after them
};

struct profile {
	// The heading.
	struct timespec date; // of the recording's start
	double rate;
	enum mf_mode mode;
	bool python_only, infers_workers;
	bool has_process_roots, has_thread_roots; // each stack starts with a frame for its process, or its thread
	bool ran_out_of_memory;			  // the recording ended early for lack of memory
	unsigned omitted_labels;		  // a set of enum profile_label
	struct stats stats;

	LIST(struct process_info) processes; // at least one; the first is the process that the user named
	LIST(struct profile_thread) threads;
	struct frames frames;
	LIST(struct profile_stack) stacks; // once finished: distinct, and sorted by their frames
	struct split split;
	LIST(char *) warnings;
};

// `detail` is a set of enum frame_detail.
struct profile *profile_create(unsigned detail);
// NULL is ignored.
void profile_destroy(struct profile *profile);

// Both copy their arguments, and give the index of the new item.
size_t profile_add_process(struct profile *profile, const struct process_info *info);
size_t profile_add_thread(struct profile *profile, size_t process, pid_t tid, const char *name);
// Copies the stack, whose frames must come from the profile's `frames`, and adds the root frames that the heading asks
// for. The stack's depth may be 0. Gives the index by which timelines refer to the stack.
size_t profile_add_stack(struct profile *profile, const struct profile_stack *stack);
// Sorts frames and stacks, merges equal stacks, and renumbers the timelines to match.
void profile_finish(struct profile *profile);

// The rest give text that is to be freed, and is not escaped.

// "Process 4121: python3 serve.py  (CPython 3.12.4)".
char *profile_title(const struct profile *profile);
// "998 samples in 10.0 s at 100 Hz, mode cpu; ...".
char *profile_summary(const struct profile *profile);
// "thread 4122 (worker)", after "process 4121, " in a profile with process roots.
char *profile_thread_title(const struct profile *profile, const struct profile_thread *thread);
// The function's name, or "<gap: reason>".
char *profile_function_title(const struct function *function);
