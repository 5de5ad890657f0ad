// locks.h: which of CPython's locks a thread waits for: the `identify_lock` and `lock_owner` of the runtime table.
#pragma once

#include "runtime/runtime.h"

bool mf_cpython_identify_lock(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_futex_wait *wait,
			      struct mf_lock *ret);
uint64_t mf_cpython_lock_owner(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_lock *lock);
