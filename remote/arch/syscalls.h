// syscalls.h: the system calls that a thread can wait in.
#pragma once

#include "arch/registers.h"

#include <stddef.h>
#include <sys/syscall.h>

// All ones, which is neither a descriptor nor an address, if the call's result has taken the argument's place.
static inline uint64_t mf_syscall_argument(const struct mf_position *position, size_t index)
{
	if (mf_syscall_arguments[index] == MF_CALL_RESULT && position->has_result)
		return UINT64_MAX;
	return position->registers.value[mf_syscall_arguments[index]];
}

// What a ptrace stop does to a thread that waits in the call.
enum mf_restart {
	MF_MAY_BE_DISTURBED, // the thread may see EINTR or a short count
	MF_RESTARTS,
	MF_RESTARTS_ON_PIPE, // a socket with a timeout gives EINTR
};

// Where a call's arguments name the file descriptors that it waits for.
enum mf_awaited_files {
	MF_AWAITS_NO_FILE,
	MF_AWAITS_FIRST_ARGUMENT,
	MF_AWAITS_POLL_ARRAY,
	MF_AWAITS_SELECT_SETS,
	MF_AWAITS_EPOLL_SET,
};

// NULL for a call that is not listed.
const char *mf_syscall_name(long number);
enum mf_restart mf_syscall_restart(long number);
enum mf_awaited_files mf_syscall_awaited_files(long number);
// Whether the call is poll or select, or one of their kin, with no timeout.
bool mf_syscall_polls_for_ever(const struct mf_position *position, long number);
// If so, gives the index of the path. An argument before the path is the descriptor of its directory.
bool mf_syscall_opens_path(long number, size_t *path_argument);
// The call that the code just before a thread's pc makes, or MF_NO_SYSCALL if the code does not show it.
long mf_syscall_made_at(const unsigned char code[MF_SYSCALL_CODE_SIZE]);
