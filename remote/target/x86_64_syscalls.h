// x86_64_syscalls.h: the system calls that a thread can wait in.
#pragma once

#include "target/target.h"
#include "target/x86_64_registers.h"

#include <sys/user.h>

static const uint8_t mf_syscall_arguments[] = { MF_RDI, MF_RSI, MF_RDX, MF_R10, MF_R8, MF_R9 };

// What a ptrace stop does to a thread that waits in the call.
enum mf_restart {
	MF_MAY_BE_DISTURBED, // it may see EINTR or a short count
	MF_RESTARTS,
	MF_RESTARTS_ON_PIPE, // a socket with a timeout gives EINTR
};

// NULL for a call that is not listed.
const char *mf_syscall_name(long number);
enum mf_restart mf_syscall_restart(long number);
// After any stop, a timed wait goes on as restart_syscall. The code may still show what was called.
long mf_syscall_before_restart(struct mf_target *target, const struct mf_position *position);
// From the registers of a stopped thread.
void mf_position_from_user_regs(const struct user_regs_struct *user, struct mf_position *ret);
