// recording.h: what a recording has counted so far. Times are seconds from the recording's start.
//
// An interval is the time that one profile covers: the whole recording, or one file of --rotate.
#pragma once

#include "common/clock.h"
#include "record/options.h"
#include "record/subjects.h"

struct recording {
	const struct options *options;
	struct subjects subjects; // their counters cover the current interval
	struct stats run;	  // of the whole recording
	struct stats interval;	  // of the current interval, with times from the interval's start
	double interval_start;
	struct timespec interval_date;
	double origin;		// time 0, by clock_now
	double last_look;	// when the subjects were last sampled
	const char *delay;	// why ticks were missed since; NULL if none were
	size_t profile_size;	// the sum of counter_profile_size over the subjects
	bool ran_out_of_memory; // the recording ended early for lack of memory
	bool is_whole_run;	// of a command, which has ended
};

// `recording` must be zeroed, and `options` must outlive the recording.
void recording_init(struct recording *recording, const struct options *options);
void recording_free(struct recording *recording);
// Says when time 0 was, by clock_now.
void recording_set_origin(struct recording *recording, double origin);
// The pass over the subjects that begins at `time`, or would.
struct look recording_look(const struct recording *recording, double time);
// Notes that the recording has lasted until `time`.
void recording_advance(struct recording *recording, double time);
// Counts each living subject's latest sample, with the weight of `ticks` ticks, and grows the reserve to match. A
// stack that the kernel's clock has timed is one tick.
void recording_count_samples(struct recording *recording, double time, uint64_t ticks);
// Surveys each living subject, and counts what is found for `ticks`. The last survey was `interval` seconds ago.
void recording_survey(struct recording *recording, uint64_t ticks, double interval);
// Looks at each living subject's tasks, and counts them for the ticks since the last look.
void recording_look_at_tasks(struct recording *recording, double time);
// Counts ticks that were due between `from` and `until`, and got no sample.
void recording_count_missed(struct recording *recording, double from, double until, uint64_t missed,
			    const char *reason);
// Forgets the counts of the interval that ends.
void recording_start_interval(struct recording *recording, double time);
