#include "record/survey.h"

#include "common/clock.h"
#include "common/reserve.h"

#include <math.h>

#define SHORTEST_INTERVAL 0.02 // seconds
// Surveys get one part in this many of our time, so they are rarer for a process with many threads.
#define TIME_RATIO 30
#define WEIGHT_OF_LAST_COST 0.1
#define LONGEST_INTERVAL 2.0

void survey_start(struct survey *survey, const struct options *options)
{
	*survey = (struct survey){ 0 };
	pacer_start(&survey->pacer, options->shared.flags & MF_CAUSES && options->mode != MF_MODE_WALL);
}

void survey_take(struct survey *survey, struct recording *recording, double time)
{
	const struct counts *total = &recording->run.total;
	uint64_t ticks = total->ticks - total->troubles[TROUBLE_MISSED] - survey->ticks_counted;
	double start = clock_cpu_time();
	if (ticks)
		recording_survey(recording, ticks, time - survey->last);
	// The first survey reads every thread's stack, and later ones only those of the threads that have run.
	if (ticks && survey->ticks_counted)
		survey->usual_cost += WEIGHT_OF_LAST_COST * (clock_cpu_time() - start - survey->usual_cost);
	double interval = fmax(fmin(survey->usual_cost * TIME_RATIO, LONGEST_INTERVAL),
			       fmax(SHORTEST_INTERVAL, 1 / recording->options->rate));
	pacer_schedule(&survey->pacer, time, interval);
	survey->last = time;
	survey->ticks_counted += ticks;
}
