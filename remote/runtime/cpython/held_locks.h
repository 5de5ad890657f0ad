// held_locks.h: a thread holds the locks whose `with` it is inside, unless it may have let go of them there.
#pragma once

#include "runtime/cpython/task_walk.h"

// See `list_held_locks` in runtime.h.
void mf_list_held_locks(struct mf_task_walk *walk, const struct mf_dumped_thread *thread, const struct mf_map *wanted,
			mf_lock_addresses *ret);
