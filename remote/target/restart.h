// restart.h: after any stop, a timed wait goes on as the system call restart_syscall. This finds the call that it was.
#pragma once

#include "arch/registers.h"
#include "target/target.h"

// The thread's call, with restart_syscall replaced by the call that it continues, if that can be told.
long mf_syscall_before_restart(struct mf_target *target, const struct mf_position *position);
