// greenlets.h: nothing lists the greenlets of a process, so the heap is searched for pointers to their types.
#pragma once

#include "runtime/cpython/task_walk.h"

void mf_search_greenlets(struct mf_task_walk *walk, uint64_t interp);
void mf_list_greenlets(struct mf_task_walk *walk);
