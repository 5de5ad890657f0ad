// timeline.h: what a thread did when, and how much memory a process had. In a profile, times are seconds from its
// `date`.
#pragma once

#include "common/list.h"

enum timeline_kind {
	TIMELINE_SAMPLED,  // `stack` is an index into the profile's stacks
	TIMELINE_SURVEYED, // a wait that the mode leaves out; `stack` is an index into the profile's survey
	TIMELINE_LEFT_OUT, // the mode had no sample to take: the thread was off the CPU, or without the GIL
	TIMELINE_GAP,	   // we do not know, for the `reason`
	TIMELINE_READY,	   // a survey found the thread running or queueing for a CPU; never in a profile
};

struct timeline_entry {
	double start, end;
	enum timeline_kind kind;
	union {
		size_t stack;
		const char *reason; // a string constant
	};
	uint64_t ticks; // that the samples count for; with a crowded CPU or missed ticks, they fill only a part of the
			// time
};

// Oldest first, and no two entries overlap.
struct timeline {
	struct timeline_entry *items;
	size_t count, capacity;
};

// From `time` until the process's next reading.
struct memory_reading {
	size_t process; // an index into the profile's processes
	double time;
	uint64_t resident_bytes; // 0 once the process has ended
};

// The longest time between two looks at a thread that is no gap in sampling.
double timeline_resolution(double rate);
// Adds the entry at the end, as a part of the last entry if it continues that one.
void timeline_append(struct timeline *timeline, struct timeline_entry entry);

// What a recording knows of one thread. Where two layers cover a moment, the earlier layer counts.
struct timeline_layers {
	const struct timeline *samples, *drops, *gaps, *surveys;
	const struct timeline *seen_waits; // the waits among the surveys, without the time in doubt around them
	enum mf_mode mode;
	double rate;
	double start, end; // of the profile, on the layers' clock
};

// Gives a timeline with no holes, from about the thread's first sighting to its last. Its time 0 is `start`.
struct timeline timeline_flatten(const struct timeline_layers *layers);
// Replaces each entry's `stack`, by the table for its kind.
void timeline_renumber(struct timeline *timeline, const size_t *stacks, const size_t *survey);
