// tasks.h: when a recording with --tasks looks at the asyncio tasks and greenlets. A look reads them all, so looks are
// rarer the more tasks there are.
#pragma once

#include "record/recording.h"

// Times are seconds from the recording's start.
struct task_looks {
	double next; // infinite without --tasks
	bool has_begun;
	unsigned short random_state[3];
};

void task_looks_start(struct task_looks *looks, const struct options *options);
// Counts each living subject's tasks for the ticks since the last look, and sets the time for the next look.
void task_looks_take(struct task_looks *looks, struct recording *recording, double time);
