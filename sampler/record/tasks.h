// tasks.h: when a recording with --tasks looks at the asyncio tasks and greenlets. A look reads them all, so looks are
// rarer the more tasks there are.
#pragma once

#include "record/pacer.h"
#include "record/recording.h"

struct task_looks {
	struct pacer pacer;
	bool has_begun;
};

void task_looks_start(struct task_looks *looks, const struct options *options);
// Counts each living subject's tasks for the ticks since the last look, and sets the time for the next look.
void task_looks_take(struct task_looks *looks, struct recording *recording, double time);
