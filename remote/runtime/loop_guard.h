// loop_guard.h: bounds a walk along a list of Python frames.
#pragma once

#include "target/native_stack.h"

// Finds a cycle in a list with no more memory than one remembered node (Brent's method).
struct mf_loop_guard {
	uint64_t remembered;
	size_t steps;
};

// NULL if the walk may go on to `node`.
static inline const char *mf_loop_guard_step(struct mf_loop_guard *guard, uint64_t node)
{
	if (node == guard->remembered)
		return "the list of Python frames leads in a circle";
	if (++guard->steps > MF_MAX_DEPTH)
		return "the Python stack is deeper than a million frames";
	if (!(guard->steps & (guard->steps - 1)))
		guard->remembered = node;
	return NULL;
}
