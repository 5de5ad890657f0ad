// shims.h: what each CPU's step out of compiled code shares with executors.c.
#pragma once

#include "runtime/cpython/executors.h"

#define MF_MAX_SHIM_SIZE 192
// The most stack that an executor was seen to use is 224 bytes, shim included.
#define MF_MAX_EXECUTOR_STACK 1024

// Where a shim that holds `address` would start; 0 if none can hold it.
uint64_t mf_shim_start(const struct mf_executors *executors, uint64_t address);
bool mf_is_executor_code(const struct mf_executors *executors, struct mf_snapshot *memory, uint64_t address);
bool mf_returns_to_evaluator(const struct mf_executors *executors, const struct mf_frame_step *step,
			     uint64_t return_address);

// Each CPU has its own, and its own mf_executors_step.
bool mf_shim_is_at(struct mf_snapshot *memory, uint64_t start);
