// survey.h: when a recording in mode cpu or gil looks at the threads that its samples leave out. The report needs that
// for its waits, and for the threads that queue for the GIL.
#pragma once

#include "record/pacer.h"
#include "record/recording.h"

// Times are seconds from the recording's start.
struct survey {
	struct pacer pacer;
	double last;
	double usual_cost;	// a moving average, of our CPU time
	uint64_t ticks_counted; // of the recording's sampled ticks, by the surveys so far
};

void survey_start(struct survey *survey, const struct options *options);
// Counts each living subject's threads for the ticks since the last survey, and sets the time for the next survey.
void survey_take(struct survey *survey, struct recording *recording, double time);
