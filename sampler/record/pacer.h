// pacer.h: when a job that is rarer than the ticks, such as a look at all threads or all tasks, is due again.
#pragma once

#include <stdbool.h>

// Times are seconds from the recording's start.
struct pacer {
	double next; // infinite if the job is not wanted
	unsigned short random_state[3];
};

// The job is due at once, or never.
void pacer_start(struct pacer *pacer, bool is_wanted);
// The job is due about `interval` after `time`: at random, so that a periodic workload cannot keep step.
void pacer_schedule(struct pacer *pacer, double time, double interval);
// A last turn counts the ticks that are left when a recording, or one of its intervals, ends.
bool pacer_is_due(const struct pacer *pacer, double time, bool is_last_turn);
