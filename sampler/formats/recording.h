// recording.h: a finished profile with its frames named, as the formats get it.
#pragma once

#include "formats/split.h"
#include "record/subjects.h"

#include <time.h>

// Stands for a sample with no frames to show.
#define EMPTY_STACK_LABEL "<no Python frames>"

struct named_thread {
	const struct subject *subject;
	const struct profile_thread *thread; // NULL for all of the process, unless threads are kept apart
	char *label;			     // "thread 4121 (MainThread)"; NULL likewise
	uint64_t count;
};

struct named_stack {
	size_t thread;		     // among `threads`
	size_t depth;		     // at least 1
	const struct frame **frames; // from the root, inlined calls included
	uint64_t count;
	uint64_t troubles[TROUBLES];
	struct profile_stack *source; // one of those that it stands for
};

struct recording {
	const struct subjects *subjects;
	const struct stats *stats;
	struct timespec date; // of its start
	double rate;
	enum mf_mode mode;
	bool python_only, has_thread_roots, keeps_threads_apart;

	struct frames frames;
	LIST(struct named_thread) threads;
	LIST(struct named_stack) stacks; // distinct, and sorted by their frames
	struct split split;
	LIST(char *) warnings;
};

// Fills in the frames, threads, stacks and split. The rest, and the frames' `detail`, must be set.
void recording_name_stacks(struct recording *recording);
void recording_free(struct recording *recording);

// These give lines to be freed, which are not escaped. "998 samples in 10.0 s at 100 Hz, mode cpu; ...".
char *recording_summary(const struct recording *recording);
// Its label, and its process if there are several.
char *recording_thread_title(const struct recording *recording, const struct named_thread *thread);
// The name alone, but for a gap.
char *recording_function_title(const struct function *function);
