#include "record/pacer.h"

#include "common/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_PART 0.5 // of the interval, which keeps the average

void pacer_start(struct pacer *pacer, bool is_wanted)
{
	pacer->next = is_wanted ? 0 : INFINITY;
	double now = clock_now(); // its low bits do for a seed
	memcpy(pacer->random_state, &now, sizeof pacer->random_state);
}

void pacer_schedule(struct pacer *pacer, double time, double interval)
{
	pacer->next = time + interval * (SHORTEST_PART + erand48(pacer->random_state));
}

bool pacer_is_due(const struct pacer *pacer, double time, bool is_last_turn)
{
	return isfinite(pacer->next) && (is_last_turn || time >= pacer->next);
}
