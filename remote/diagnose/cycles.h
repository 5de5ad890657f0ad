// cycles.h: threads that wait for each other.
//
// A running process is not read in one go, so a cycle may be put together from waits that never met. A cycle is a
// deadlock only if a second round has the same cycle, and its threads have not run in between.
#pragma once

#include "diagnose/finding.h"

struct mf_suspect {
	pid_t tid, owner;
	struct mf_activity activity;
};

struct mf_cycles {
	MF_VEC(struct mf_suspect) suspects; // of the previous round
	MF_VEC(const struct mf_thread *) members;
	MF_VEC(struct mf_deadlock) deadlocks;
	MF_VEC(const struct mf_deadlock *) pointers;
};

// Adds the deadlocks to the sample. `is_running` is the target's. False if another round might find more.
bool mf_find_deadlocks(struct mf_cycles *cycles, struct mf_findings *findings, bool is_running,
		       struct mf_sample *sample);
void mf_cycles_free(struct mf_cycles *cycles);
