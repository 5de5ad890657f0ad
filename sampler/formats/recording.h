// recording.h: a finished profile with its frames named, as the formats get it.
#pragma once

#include "record/profile.h"
#include "record/stats.h"

struct named_stack {
	const struct profile_thread *thread; // NULL unless threads are kept apart
	size_t depth;
	const struct mf_frame **frames; // innermost first, inlined calls included
	uint64_t count;
};

struct recording {
	struct mf_process *process;
	const struct stats *stats;
	double rate;
	const char *mode;
	// Stacks that differ only in native addresses within the same functions are one. Sorted from the root.
	struct named_stack *stacks;
	size_t stack_count;
};

// Fills in the process and the stacks, which refer to `profile`.
void recording_name_stacks(struct recording *recording, const struct profile *profile);
void recording_free(struct recording *recording);
// Orders frames by the function that they are in, whatever their lines.
int recording_compare_functions(const struct mf_frame *a, const struct mf_frame *b);

// Stands for a sample with no frames to show.
#define EMPTY_STACK_LABEL "<no Python frames>"
