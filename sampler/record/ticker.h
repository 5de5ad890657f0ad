// ticker.h: when to sample. Times are seconds from the ticker's start.
//
// Time is cut into equal slots, and each tick falls at a random point of its slot. The rate is then
// exact, but no rhythm in the target can keep step with the ticks.
#pragma once

#include <stdint.h>

struct ticker {
	double period;
	double start;
	uint64_t next_slot;
	double next_moment; // within `next_slot`
	unsigned short random_state[3];
};

void ticker_start(struct ticker *ticker, double rate);
// Sets the time back to `time`. The next tick stays as it is.
void ticker_rewind(struct ticker *ticker, double time);
double ticker_time(const struct ticker *ticker);
// Gives up the ticks that are a whole period late, and gives their number. A tick that is less late stays due.
uint64_t ticker_skip_overdue(struct ticker *ticker, double time);
// Uses up the tick that is due and the ticks that fall before `time`, and gives their number.
uint64_t ticker_consume(struct ticker *ticker, double time);
