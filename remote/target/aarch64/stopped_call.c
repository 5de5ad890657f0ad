// A call that will restart has the pc at its svc, and all its arguments. So has a call that the thread was just about
// to make. A call that has ended has the pc after its svc, and its result in place of the first argument.
#include "target/stopped_call.h"

#include "arch/aarch64/instruction.h"
#include "arch/syscalls.h"

#include <errno.h>

bool mf_find_stopped_call(struct mf_target *target, struct mf_position *position)
{
	if (position->syscall != MF_NO_SYSCALL || position->leaves_syscall || !position->registers.known)
		return true;
	enum { BEFORE_PC, AT_PC };
	uint32_t code[] = { [AT_PC] = 0 };
	uint64_t pc = position->registers.value[MF_PC];
	struct mf_read read = { .address = pc - MF_INSTRUCTION_SIZE, .size = sizeof code, .buffer = code };
	target->ops->read(target, &read, 1);
	bool has_ended = code[BEFORE_PC] == MF_SVC;
	if (!has_ended && code[AT_PC] != MF_SVC)
		return true;
	if (!mf_register_known(&position->registers, MF_X8))
		return false;
	long number = (int)position->registers.value[MF_X8];
	bool was_waiting = has_ended ? -position->registers.value[MF_X0] == EINTR : mf_syscall_name(number) != NULL;
	position->syscall = was_waiting ? number : MF_NO_SYSCALL;
	position->leaves_syscall = has_ended || was_waiting;
	position->has_result = has_ended;
	position->left_syscall = number;
	return true;
}
