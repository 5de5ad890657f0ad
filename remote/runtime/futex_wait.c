#include "runtime/futex_wait.h"

#include "arch/syscalls.h"
#include "target/restart.h"

#include <linux/futex.h>

enum { FUTEX_LOCK_PI_MONOTONIC = 13 }; // FUTEX_LOCK_PI2, since Linux 5.14
enum { ADDRESS_ARGUMENT, OPERATION_ARGUMENT, EXPECTED_ARGUMENT, TIMEOUT_ARGUMENT };

bool mf_read_futex_wait(struct mf_target *target, const struct mf_position *position, pid_t inner_tid,
			struct mf_futex_wait *ret)
{
	long syscall = position->syscall == MF_NO_SYSCALL && position->leaves_syscall ?
			       position->left_syscall :
			       mf_syscall_before_restart(target, position);
	int operation = (int)mf_syscall_argument(position, OPERATION_ARGUMENT) & FUTEX_CMD_MASK;
	*ret = (struct mf_futex_wait){
		.inner_tid = inner_tid,
		.registers = &position->registers,
		.address = mf_syscall_argument(position, ADDRESS_ARGUMENT),
		.expected = (uint32_t)mf_syscall_argument(position, EXPECTED_ARGUMENT),
		.is_shared = !(mf_syscall_argument(position, OPERATION_ARGUMENT) & FUTEX_PRIVATE_FLAG),
		.has_timeout = mf_syscall_argument(position, TIMEOUT_ARGUMENT) != 0,
		.inherits_priority = operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_MONOTONIC,
	};
	return syscall == SYS_futex &&
	       (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || ret->inherits_priority);
}
