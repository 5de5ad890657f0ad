// callers.h: has a copy also hold the Python frames of some other threads, the callers, as they are at its instant.
//
// The plan runs once more for each caller. Nothing holds a caller still, so its frames are a glimpse.
#pragma once

#include "kernel/copy.h"
#include "kernel/plan.h"

// Each takes three steps of the plan.
#define MF_MAX_CALLERS 16

struct mf_caller_list {
	size_t count;
	uint64_t thread_pointers[MF_MAX_CALLERS]; // ascending
};

// Adds the steps that go back to `start` for each caller. A copy of one of the callers themselves gets none.
void mf_plan_repeat_for_callers(struct mf_plan *plan, mf_label start, const struct mf_caller_list *callers);

// Cuts the callers off the copy, and gives a list with a copy for each, which is to be freed.
struct mf_copy *mf_copy_take_callers(struct mf_copy *copy);
