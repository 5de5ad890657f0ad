// x86_64_syscalls.h: the system calls that a thread can wait in.
#pragma once

#include "target/target.h"
#include "target/x86_64_registers.h"

#include <sys/syscall.h>
#include <sys/user.h>

#ifndef SYS_epoll_pwait2 // since Linux 5.11
#define SYS_epoll_pwait2 441
#endif

static const uint8_t mf_syscall_arguments[] = { MF_RDI, MF_RSI, MF_RDX, MF_R10, MF_R8, MF_R9 };

static inline uint64_t mf_syscall_argument(const struct mf_position *position, size_t index)
{
	return position->registers.value[mf_syscall_arguments[index]];
}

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
// For a stopped thread, whose registers are set. `number` is its orig_rax.
void mf_position_set_syscall(struct mf_position *position, long number);
void mf_position_from_user_regs(const struct user_regs_struct *user, struct mf_position *ret);
