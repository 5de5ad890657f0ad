// lock_objects.h: from the lock that a thread waits on to the object that its program knows, such as a Queue.
//
// The standard library builds such objects from locks, in Python. So each of the waiter's innermost frames is a method
// of an object that contains the object of the frame before it.
#pragma once

#include "runtime/cpython/task_walk.h"

void mf_explain_lock(struct mf_task_walk *walk, const struct mf_dumped_thread *waiter, struct mf_lock *lock);
