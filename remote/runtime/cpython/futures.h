// futures.h: asyncio's futures and tasks, whether written in C or in Python, and who waits for them.
#pragma once

#include "runtime/cpython/task_walk.h"

struct mf_task_fields {
	uint64_t coroutine, name;
	uint64_t awaited; // a future; 0 or None while the task is due to run
};

// False unless the object is a task that has not ended.
bool mf_read_pending_task(struct mf_objects objects, uint64_t task, struct mf_task_fields *ret);
bool mf_future_is_pending(struct mf_objects objects, uint64_t future);
// Replaces the walk's awaiters with the tasks that the end of `task` will wake.
void mf_find_awaiters(struct mf_task_walk *walk, uint64_t task);
