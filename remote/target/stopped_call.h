// stopped_call.h: the system call of a thread that has stopped, where the kernel forgets it: see MF_SYSCALL_REWIND.
#pragma once

#include "arch/registers.h"
#include "target/target.h"

// Adds the call to a position that has none, if the thread's code shows one. False if it does, but the registers that
// say which call it is are not known.
bool mf_find_stopped_call(struct mf_target *target, struct mf_position *position);
