// finding.h: what one thread of a dump waits for.
#pragma once

#include "process/process.h"

struct mf_finding {
	struct mf_tracked_thread *thread;
	uint64_t copies; // the thread's, when it was examined

	bool was_restless; // in the dump before
	bool waits_for_lock, has_timeout;
	struct mf_lock lock;
	bool has_owner;
	pid_t inner_owner; // 0 if it has ended

	// Once the dump is whole.
	struct mf_thread view; // its tid is 0 if the thread is left out
	struct mf_wait wait;
	struct mf_finding *next; // the one that it cannot go on without
	unsigned visit;
	bool is_in_cycle;
};

struct mf_findings {
	MF_VEC(struct mf_finding) list; // by tid
};
