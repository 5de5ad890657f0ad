// joint_cycles.h: probable deadlocks across processes. JSON has such a cycle in the dump of each of its processes, and
// a member's words only in that member's dump. Text shows the cycle once.
#pragma once

#include "dump/dump.h"

struct joint_cycle {
	const struct mf_probable_deadlock *cycle;
	const struct dump *dump; // the first that had it
};

struct joint_cycles {
	LIST(struct joint_cycle) list; // in the order of their dumps
};

// Takes those cycles out of the saved dumps. Free the list before the dumps.
struct joint_cycles joint_cycles_take(struct dump *dumps, size_t count);
