// locks.h: which of CPython's locks a thread waits for: the `identify_lock` and `lock_owner` of the runtime table.
#pragma once

#include "runtime/runtime.h"

// Costs a thread that waits for something else no more than a comparison or two.
bool mf_cpython_waits_for_gil(struct mf_runtime *runtime, const struct mf_captured_thread *thread);
bool mf_cpython_identify_lock(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_futex_wait *wait,
			      struct mf_lock *ret);
uint64_t mf_cpython_lock_owner(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_lock *lock);
