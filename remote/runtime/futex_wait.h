// futex_wait.h: a thread's wait in the system call futex, read from the call's arguments.
#pragma once

#include "runtime/runtime.h"

// False unless the thread is in such a wait, or is just leaving one. `ret` refers to `position`.
bool mf_read_futex_wait(struct mf_target *target, const struct mf_position *position, pid_t inner_tid,
			struct mf_futex_wait *ret);
