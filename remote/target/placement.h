// placement.h: keeping our thread off the CPU of a thread that we sample.
//
// While a CPU is idle the scheduler sees to that. When none is, we tend to end up beside the sampled
// thread, which then loses all of our time, and not only that of the stop.
#pragma once

#include "target/task.h"

struct mf_placement {
	bool wants_move;
	uint64_t next_look;
};

// These two are for when no thread is held: on the other CPU we may have to queue.
// `task` has just been released, and was slow to stop. True if we are in its way, and will move.
bool mf_placement_look(struct mf_placement *placement, const struct mf_task *task);
void mf_placement_move(struct mf_placement *placement);
