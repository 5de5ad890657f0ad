// import_lock.h: the lock that guards an interpreter's import machinery, and in 2.7 each whole import.
#pragma once

#include "runtime/cpython/locate.h"
#include "runtime/cpython/objects.h"
#include "runtime/runtime.h"

// `address` is that of the semaphore that a thread waits on or, from 3.13, of the mutex that it is parked on.
bool mf_is_import_lock(const struct mf_cpython_build *build, struct mf_heap heap, uint64_t interp, uint64_t address,
		       struct mf_lock *ret);
