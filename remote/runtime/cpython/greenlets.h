// greenlets.h: nothing lists the greenlets of a process, so the heap is searched for pointers to their types.
#pragma once

#include "runtime/cpython/task_walk.h"

void mf_find_greenlet_types(struct mf_task_walk *walk, uint64_t interp);
// One of these comes before a listing: a dump searches the whole heap, and a profile the next part of it.
void mf_search_greenlets(struct mf_task_walk *walk);
void mf_follow_greenlets(struct mf_task_walk *walk);
void mf_list_greenlets(struct mf_task_walk *walk);
// Reports the greenlet if it is parked. False if the object is no greenlet.
bool mf_read_greenlet(struct mf_task_walk *walk, uint64_t address);
