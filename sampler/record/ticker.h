// ticker.h: when to sample, and when to stop.
//
// Time is cut into equal slots, and each tick falls at a random point of its slot. The rate is then
// exact, but no rhythm in the target can keep step with it.
#pragma once

#include "record/stats.h"

enum ticker_end { TICKER_RUNNING, TICKER_TIME_UP, TICKER_INTERRUPTED, TICKER_TARGET_ENDED };

struct ticker {
	double period, duration; // in seconds; no duration is infinite
	double start;
	uint64_t next_slot;
	double next_moment; // in that slot, counted from the start
	double last_tick;
	unsigned short random_state[3];
	int signals, target; // descriptors; the second is -1 on kernels before 5.3
	enum ticker_end end;
};

// From here on, the signals that end or suspend a recording wait for ticker_wait. False sets errno.
bool ticker_init(struct ticker *ticker, pid_t target, double rate, double duration);
// Counts the ticks that are due or missed. False when the recording is over.
bool ticker_wait(struct ticker *ticker, struct stats *stats);
// Takes the ticks that fell within `nanoseconds` after the last one, and gives their number.
uint64_t ticker_take_within(struct ticker *ticker, struct stats *stats, uint64_t nanoseconds);
// Lets signals act at once again, and forgets those that were meant for the recording.
void ticker_deinit(struct ticker *ticker);
