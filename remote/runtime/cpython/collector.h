// collector.h: where on a thread's stack a garbage collection began.
//
// CPython records only that some thread is collecting. Which thread, and which of its frames are finalizers, shows by
// the collector's own function. A stripped file has no name for that, but it is by far the largest function that the
// exported PyGC_Collect leads to.
#pragma once

#include "runtime/cpython/state.h"

// Without native frames, this much of a thread's stack is searched for a return address into the collector.
#define MF_COLLECTOR_REACH (32 * MF_KIB)

// With the thread held, for a stack that will not be unwound.
void mf_collector_copy_stack(const struct mf_captured_thread *thread, struct mf_snapshot *snapshot);
// Sets `collection` in `stack`, whose frames are complete. `native` is NULL if there was no unwinding.
void mf_locate_collection(struct mf_cpython *python, const struct mf_captured_thread *thread,
			  struct mf_snapshot *snapshot, const struct mf_native_stack *native,
			  struct mf_python_stack *stack);
void mf_collector_free(struct mf_collector *collector);
