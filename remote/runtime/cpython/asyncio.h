// asyncio.h: finds the tasks that asyncio.all_tasks() would give, of every loop.
#pragma once

#include "runtime/cpython/task_walk.h"

// Searches the interpreters' modules, which takes longer than to list a few tasks.
void mf_find_task_registries(struct mf_task_walk *walk);
void mf_list_asyncio_tasks(struct mf_task_walk *walk);
// Reports nothing unless there is a pending task at the address.
void mf_read_asyncio_task(struct mf_task_walk *walk, uint64_t address);
