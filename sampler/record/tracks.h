// tracks.h: puts what a recording sees of one process on the clock. Times are those of clock_now.
//
// A look shows a thread at one moment. The thread is taken to have been in that stack from halfway since the previous
// look until halfway to the next, or for one tick if such a look is too far off.
#pragma once

#include "common/clock.h"
#include "profile/profile.h"

// One pass over all subjects.
struct look {
	double time;	    // when it began
	double previous;    // when the pass before it began
	const char *delay;  // why ticks were missed in between, as a string constant; NULL if none were
	bool follows_pause; // the kernel's clock was stopped in between
};

struct lane {
	struct timeline timeline;
	double last_seen;
	uint64_t last_look; // by its number among the process's samples, or among its surveys
};

struct thread_track {
	struct lane samples, surveys;
	struct timeline seen_waits; // see struct timeline_layers
	struct timeline drops;	    // the harvests of the kernel's clock in which a copy of the thread was dropped
};

// All but `rate` and `is_on_clock` starts as zeros.
struct tracks {
	double rate;
	bool is_on_clock; // the kernel's, as of the last sample

	struct timeline gaps;
	LIST(struct memory_reading) memory;
	struct look look; // the last one
	double last_memory_check;
	uint64_t samples, surveys; // so far, the one under way included
	double reached;		   // the time of the latest stack in the sample or survey under way
	double kernel_wait;	   // of the sample under way
	size_t surveyed_threads;   // in the last survey
	size_t most_entries;	   // that the profile's timelines can have
};

// Call this once the sample has been taken, and then one of the functions below for each of its threads.
void tracks_begin_sample(struct tracks *tracks, const struct look *look, const struct mf_sample *sample);
// Likewise, but just before the survey is made.
void tracks_begin_survey(struct tracks *tracks);
// `stack` is the index of a counted stack.
void tracks_add_sampled(struct tracks *tracks, struct thread_track *track, const struct mf_thread *thread, size_t stack,
			uint64_t ticks);
void tracks_add_dropped(struct tracks *tracks, struct thread_track *track);
void tracks_add_surveyed(struct tracks *tracks, struct thread_track *track, const struct mf_thread *thread,
			 size_t stack);
// Notes the gap, if any, between the last look and the end of a profile, for which `end` stands.
void tracks_close(struct tracks *tracks, const struct look *end);
// Reads the process's resident size, unless that was done just now.
void tracks_check_memory(struct tracks *tracks, pid_t pid);

// For a profile whose time 0 is at `start`. The timeline refers to counted stacks.
struct timeline tracks_make_timeline(const struct tracks *tracks, const struct thread_track *track,
				     const struct profile *profile, double start);
void tracks_copy_memory(const struct tracks *tracks, struct profile *profile, size_t process, double start,
			bool has_ended);
// The bytes that the tracks take in one profile.
size_t tracks_profile_size(const struct tracks *tracks);

void thread_track_free(struct thread_track *track);
// Gives the tracks with which the next interval starts.
struct tracks tracks_free(struct tracks *tracks);
