// cycles.h: threads that wait for each other.
//
// A running process is not read in one go, so a cycle may be put together from waits that never met. A cycle is a
// deadlock only if a second round has the same cycle, and its threads have not run in between. It is only probable
// if a link is inferred. So is the wait of a process's only thread for a lock, which is a cycle of one.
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
	struct {
		MF_VEC(struct mf_cycle_member) members;
		MF_VEC(const struct mf_cycle_member *) member_pointers;
		MF_VEC(struct mf_probable_deadlock) deadlocks;
		MF_VEC(const struct mf_probable_deadlock *) pointers;
	} probable;
};

// Adds the deadlocks to the sample. False if another round might find more.
bool mf_find_deadlocks(struct mf_cycles *cycles, struct mf_findings *findings, const struct mf_target *target,
		       struct mf_pool *texts, struct mf_sample *sample);
void mf_cycles_free(struct mf_cycles *cycles);
