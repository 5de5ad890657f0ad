#include "arch/registers.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

// What the kernel leaves in rax, negated, while it means to restart a call: the codes from ERESTARTSYS
// to ERESTART_RESTARTBLOCK.
#define FIRST_RESTART_CODE 512
#define LAST_RESTART_CODE 516

void mf_position_set_syscall(struct mf_position *position, long number)
{
	uint64_t error = -position->registers.value[MF_CALL_RESULT];
	bool in_syscall = number >= 0;
	bool was_waiting = error == EINTR || (error >= FIRST_RESTART_CODE && error <= LAST_RESTART_CODE);
	position->syscall = in_syscall && was_waiting ? number : MF_NO_SYSCALL;
	position->leaves_syscall = position->has_result = in_syscall;
	position->left_syscall = number;
}

static void read_user_registers(const struct user_regs_struct *user, struct mf_position *ret)
{
	*ret = (struct mf_position){
		.registers.value = { user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi, user->rbp,
				     user->rsp, user->r8, user->r9, user->r10, user->r11, user->r12, user->r13,
				     user->r14, user->r15, user->rip },
		.registers.known = MF_ALL_REGISTERS,
		.thread_pointer = user->fs_base,
	};
	mf_position_set_syscall(ret, (long)user->orig_rax);
}

bool mf_position_of_stopped_thread(pid_t tid, struct mf_position *ret)
{
	struct user_regs_struct user;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &user) != 0)
		return false;
	read_user_registers(&user, ret);
	return true;
}

void mf_position_from_kernel(const uint64_t copied[MF_COPIED_WORDS], struct mf_position *ret)
{
	struct user_regs_struct user = { 0 };
	memcpy(&user, copied, MF_COPIED_WORDS * sizeof *copied);
	read_user_registers(&user, ret);
}

void mf_position_from_core(const elf_gregset_t saved, struct mf_position *ret)
{
	struct user_regs_struct user;
	memcpy(&user, saved, sizeof user);
	read_user_registers(&user, ret);
}
