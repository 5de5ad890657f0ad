#include "record/ticker.h"

#include "common/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void advance(struct ticker *ticker, uint64_t slots)
{
	ticker->next_slot += slots;
	ticker->next_moment = ((double)ticker->next_slot + erand48(ticker->random_state)) * ticker->period;
}

void ticker_start(struct ticker *ticker, double rate)
{
	*ticker = (struct ticker){ .period = 1 / rate, .start = clock_now() };
	// The moments need only be unrelated to the target's rhythm, so the clock's low bits do for a seed.
	memcpy(ticker->random_state, &ticker->start, sizeof ticker->random_state);
	advance(ticker, 0);
}

void ticker_rewind(struct ticker *ticker, double time)
{
	ticker->start = clock_now() - time;
}

double ticker_time(const struct ticker *ticker)
{
	return clock_now() - ticker->start;
}

uint64_t ticker_skip_overdue(struct ticker *ticker, double time)
{
	double overdue = floor((time - ticker->next_moment) / ticker->period);
	if (overdue < 1)
		return 0;
	ticker->next_slot += (uint64_t)overdue;
	ticker->next_moment += overdue * ticker->period;
	return (uint64_t)overdue;
}

uint64_t ticker_consume(struct ticker *ticker, double time)
{
	uint64_t counted = 1;
	for (advance(ticker, 1); ticker->next_moment < time; advance(ticker, 1))
		counted++;
	return counted;
}
