// executors.h: the code that CPython's JIT generates.
//
// The evaluator, or its handler in a build that tail-calls, calls a shim, which saves registers and calls an executor's
// code. Before 3.15 neither has unwind information.
#pragma once

#include "runtime/cpython/evaluator.h"
#include "runtime/runtime.h"

struct mf_executors {
	struct mf_runtime_context context;
	const struct mf_evaluator *evaluator;
	bool possible;	      // in this version
	struct mf_span entry; // _PyJIT_Entry, the one shim of 3.15; before, each executor starts with a shim
	bool seen;
	unsigned searched_generation;
};

void mf_executors_init(struct mf_executors *executors, struct mf_runtime_context context, struct mf_module *module,
		       unsigned version, const struct mf_evaluator *evaluator);
enum mf_unwind_status mf_executors_step(const struct mf_executors *executors, const struct mf_frame_step *step);
// Whether the JIT has compiled anything, for when there is no native stack to tell if compiled code runs.
bool mf_executors_exist(struct mf_executors *executors);
