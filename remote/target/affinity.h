// affinity.h: keeping our thread off the CPU of a thread that we sample.
//
// While a CPU is idle the scheduler sees to that. When none is, we tend to end up beside the sampled
// thread, which then loses all of our time, and not only that of the stop.
#pragma once

#include "target/proc_thread.h"

struct mf_affinity {
	bool wants_move;
	uint64_t next_look;
};

// These two are for when no thread is held: on the other CPU we may have to queue.
// `thread` has just been released, and was slow to stop. True if we are in its way, and will move.
bool mf_affinity_look(struct mf_affinity *affinity, const struct mf_proc_thread *thread);
void mf_affinity_move(struct mf_affinity *affinity);
