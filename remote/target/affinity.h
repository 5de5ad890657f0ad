// affinity.h: keeping our thread off the CPU of a thread that we sample.
//
// While a CPU is idle the scheduler keeps the two threads apart. When no CPU is idle, we tend to end up beside the
// sampled thread, which then loses all the time that we run, and not only the time of the stop.
#pragma once

#include "target/proc_thread.h"

struct mf_affinity {
	bool wants_move;
	uint64_t next_look;
};

// Call these two only when no thread is held: on the other CPU we may have to queue.
// `thread` runs, and may be waiting for us. True if we share its CPU, and will move.
bool mf_affinity_look(struct mf_affinity *affinity, const struct mf_proc_thread *thread);
void mf_affinity_move(struct mf_affinity *affinity);
