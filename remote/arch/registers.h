// registers.h: a frame's general registers, of which some may be unknown.
#pragma once

#include "arch/cpu.h"

#include <stdbool.h>
#include <sys/procfs.h>

#define MF_REGISTER_BIT(number) ((mf_register_mask)1 << (number))
#define MF_ALL_REGISTERS (MF_REGISTER_BIT(MF_REGISTER_COUNT) - 1)

struct mf_registers {
	uint64_t value[MF_REGISTER_COUNT];
	mf_register_mask known;
};

static inline bool mf_register_known(const struct mf_registers *registers, unsigned number)
{
	return registers->known >> number & 1;
}

static inline void mf_register_set(struct mf_registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= MF_REGISTER_BIT(number);
}

#define MF_NO_SYSCALL (-1L)

// Where a thread is. Without a stop only the pc, the sp and the arguments of its system call are known.
struct mf_position {
	struct mf_registers registers;
	uint64_t thread_pointer; // 0 if not known
	long syscall;		 // the call that the thread is blocked in
	bool leaves_syscall;	 // the thread was stopped on its way out of a call
	bool has_result;	 // that call has ended, or is to be restarted, as MF_CALL_RESULT says
	long left_syscall;	 // the number of the call that it is leaving
};

// For a stopped thread, whose registers are set. `number` is the call by which the thread entered
// the kernel, or negative.
void mf_position_set_syscall(struct mf_position *position, long number);
// Of a thread that is in a ptrace stop of ours. False if it has ended.
bool mf_position_of_stopped_thread(pid_t tid, struct mf_position *ret);
// Of a thread that the BPF program has copied.
void mf_position_from_kernel(const uint64_t copied[MF_COPIED_WORDS], struct mf_position *ret);
// Of a thread in a core file.
void mf_position_from_core(const elf_gregset_t saved, struct mf_position *ret);
