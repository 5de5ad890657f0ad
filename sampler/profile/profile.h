// profile.h: a finished profile with its frames named, as the formats get it.
#pragma once

#include "profile/split.h"
#include "record/subjects.h"

#include <time.h>

// Stands for a sample with no frames to show.
#define EMPTY_STACK_LABEL "<no Python frames>"

struct profile_thread {
	const struct subject *subject;
	const struct counted_thread *thread; // NULL for all of the process, unless threads are kept apart
	char *label;			     // "thread 4121 (MainThread)"; NULL likewise
	uint64_t count;
};

struct profile_stack {
	size_t thread;		     // among `threads`
	size_t depth;		     // at least 1
	const struct frame **frames; // from the root, inlined calls included
	uint64_t count;
	uint64_t troubles[TROUBLES];
	struct counted_stack *source; // one of those that it stands for
};

struct profile {
	const struct subjects *subjects;
	const struct stats *stats;
	struct timespec date; // of its start
	double rate;
	enum mf_mode mode;
	bool python_only, has_thread_roots, keeps_threads_apart;

	struct frames frames;
	LIST(struct profile_thread) threads;
	LIST(struct profile_stack) stacks; // distinct, and sorted by their frames
	struct split split;
	LIST(char *) warnings;
};

// Fills in the frames, threads, stacks and split. The rest, and the frames' `detail`, must be set.
void profile_name_stacks(struct profile *profile);
void profile_free(struct profile *profile);

// These give lines to be freed, which are not escaped. "998 samples in 10.0 s at 100 Hz, mode cpu; ...".
char *profile_summary(const struct profile *profile);
// Its label, and its process if there are several.
char *profile_thread_title(const struct profile *profile, const struct profile_thread *thread);
// The name alone, but for a gap.
char *profile_function_title(const struct function *function);
