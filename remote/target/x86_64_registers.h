// x86_64_registers.h: a frame's general registers, of which some may be unknown.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Numbered as in DWARF and libunwind.
enum mf_register {
	MF_RAX,
	MF_RDX,
	MF_RCX,
	MF_RBX,
	MF_RSI,
	MF_RDI,
	MF_RBP,
	MF_RSP,
	MF_R8,
	MF_R9,
	MF_R10,
	MF_R11,
	MF_R12,
	MF_R13,
	MF_R14,
	MF_R15,
	MF_RIP,
	MF_REGISTER_COUNT,
};

#define MF_ALL_REGISTERS ((1U << MF_REGISTER_COUNT) - 1)
#define MF_CALLEE_SAVED_COUNT 6
static const uint8_t mf_callee_saved[MF_CALLEE_SAVED_COUNT] = { MF_RBX, MF_RBP, MF_R12, MF_R13, MF_R14, MF_R15 };
#define MF_CALLEE_SAVED_MASK (1U << MF_RBX | 1U << MF_RBP | 1U << MF_R12 | 1U << MF_R13 | 1U << MF_R14 | 1U << MF_R15)

// A function may keep data this far below its stack pointer.
#define MF_RED_ZONE 128

struct mf_registers {
	uint64_t value[MF_REGISTER_COUNT];
	uint32_t known; // a bit for each
};

static inline bool mf_register_known(const struct mf_registers *registers, unsigned number)
{
	return registers->known >> number & 1;
}

static inline void mf_register_set(struct mf_registers *registers, unsigned number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= 1U << number;
}

#define MF_NO_SYSCALL (-1L)

// Where a thread is. Without a stop only rip, rsp and the arguments of its system call are known.
struct mf_position {
	struct mf_registers registers;
	uint64_t thread_pointer; // fs_base; 0 if not known
	long syscall;		 // the one that it is blocked in
	bool leaves_syscall;	 // it was stopped on its way out of one
	long left_syscall;	 // which that is
	bool cut_short;		 // and that gave EINTR, or wrote less than it was asked to
};
