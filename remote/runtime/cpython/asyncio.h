// asyncio.h: finds the tasks that asyncio.all_tasks() would give, of every loop.
#pragma once

#include "runtime/cpython/task_walk.h"

void mf_list_asyncio_tasks(struct mf_task_walk *walk, uint64_t interp);
