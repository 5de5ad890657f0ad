// turns.h: a launcher may start several copies of us on one host, which then choose the same processes. The copies
// take turns at each process, since a thread can have only one tracer.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// A zeroed struct has no turn.
struct turns {
	bool has_turn;
	int lock;
	unsigned pauses; // in all waits so far
};

// Goes ahead without a turn if we may not inspect the process, or once all waits together have taken too long.
void turns_take(struct turns *turns, pid_t pid);
void turns_end(struct turns *turns);
