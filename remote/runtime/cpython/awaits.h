// awaits.h: from a suspended coroutine down to what it is waiting in.
#pragma once

#include "runtime/cpython/task_walk.h"

// Fills the chain with the frames of a coroutine and of what it awaits. False if the coroutine
// is running, or has ended.
bool mf_walk_awaits(struct mf_task_walk *walk, uint64_t coroutine);
// The frame of a generator that stands at a `yield`; else 0.
uint64_t mf_suspended_frame(struct mf_heap heap, uint64_t generator);
