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

// The rest is shared between executors.c and each CPU's file of that name.
#define MF_MAX_SHIM_SIZE 192
// The most stack that an executor was seen to use is 224 bytes, shim included.
#define MF_MAX_EXECUTOR_STACK 1024

// Where a shim that holds `address` would start; 0 if none can hold it.
uint64_t mf_shim_start(const struct mf_executors *executors, uint64_t address);
bool mf_is_executor_code(const struct mf_executors *executors, struct mf_snapshot *memory, uint64_t address);
bool mf_returns_to_evaluator(const struct mf_executors *executors, const struct mf_frame_step *step,
			     uint64_t return_address);

// Each CPU defines this, and mf_executors_step.
bool mf_shim_is_at(struct mf_snapshot *memory, uint64_t start);
