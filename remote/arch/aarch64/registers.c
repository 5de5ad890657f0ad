#include "arch/registers.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

// Only the kernel's copy knows a number: see target/stopped_call.h for the other ways.
void mf_position_set_syscall(struct mf_position *position, long number)
{
	position->syscall = MF_NO_SYSCALL;
	position->leaves_syscall = number >= 0;
	position->left_syscall = number;
}

// ptrace, a core and the kernel all start with the registers in our order.
static void read_registers(const void *saved, struct mf_position *ret)
{
	*ret = (struct mf_position){ .registers.known = MF_ALL_REGISTERS };
	memcpy(ret->registers.value, saved, sizeof ret->registers.value);
	mf_position_set_syscall(ret, MF_NO_SYSCALL);
}

static bool read_register_set(pid_t tid, uintptr_t type, void *ret, size_t size)
{
	return ptrace(PTRACE_GETREGSET, tid, (void *)type, &(struct iovec){ ret, size }) == 0;
}

bool mf_position_of_stopped_thread(pid_t tid, struct mf_position *ret)
{
	elf_gregset_t saved;
	if (!read_register_set(tid, NT_PRSTATUS, saved, sizeof saved))
		return false;
	read_registers(saved, ret);
	// Without it, a thread is known by its id.
	read_register_set(tid, NT_ARM_TLS, &ret->thread_pointer, sizeof ret->thread_pointer);
	return true;
}

void mf_position_from_kernel(const uint64_t copied[MF_COPIED_WORDS], struct mf_position *ret)
{
	read_registers(copied, ret);
	ret->thread_pointer = copied[MF_COPIED_THREAD_POINTER];
	mf_position_set_syscall(ret, (int32_t)copied[MF_COPIED_SYSCALL]);
	// A new thread starts as its parent was, but for the call's result.
	bool is_new = (ret->left_syscall == SYS_clone || ret->left_syscall == SYS_clone3) && !copied[MF_X0];
	ret->has_result = is_new;
	if (ret->leaves_syscall && !is_new)
		ret->registers.value[MF_X0] = copied[MF_COPIED_FIRST_ARGUMENT];
}

void mf_position_from_core(const elf_gregset_t saved, struct mf_position *ret)
{
	read_registers(saved, ret);
}
