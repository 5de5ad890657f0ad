// cpu.h: x86-64's registers and calling convention. Code outside this CPU's folders may use every name here, except the
// names of the registers themselves.
#pragma once

#include <stdint.h>

#define MF_CPU_NAME "64-bit x86"
#define MF_ELF_MACHINE EM_X86_64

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

#define MF_SP MF_RSP
#define MF_PC MF_RIP
#define MF_FP MF_RBP
// The registers that can hold data come first.
#define MF_GENERAL_REGISTERS MF_RIP

// A register mask has a bit for each register; a saved mask has a bit for each entry of mf_callee_saved.
typedef uint32_t mf_register_mask;
typedef uint8_t mf_saved_mask;

#define MF_CALLEE_SAVED_COUNT 6
static const uint8_t mf_callee_saved[MF_CALLEE_SAVED_COUNT] = { MF_RBX, MF_RBP, MF_R12, MF_R13, MF_R14, MF_R15 };
#define MF_CALLEE_SAVED_MASK (1U << MF_RBX | 1U << MF_RBP | 1U << MF_R12 | 1U << MF_R13 | 1U << MF_R14 | 1U << MF_R15)

static const uint8_t mf_syscall_arguments[] = { MF_RDI, MF_RSI, MF_RDX, MF_R10, MF_R8, MF_R9 };

#define MF_SYSCALL_RESULT MF_RAX
#define MF_FIRST_ARGUMENT MF_RDI
#define MF_CALL_RESULT MF_RAX
// How the names of the kernel's entry points for interrupts begin.
#define MF_KERNEL_INTERRUPT_ENTRY "asm_"

// A call pushes its return address, which so lies this far below the callee's CFA.
#define MF_RETURN_SLOT_DEPTH UINT64_C(8)
// A function may keep data this far below its stack pointer.
#define MF_RED_ZONE 128

// How many bytes before the pc of a thread in a system call can show which call it made.
#define MF_SYSCALL_CODE_SIZE 7
// The one way to wait for descriptors that a stop turns into restart_syscall.
#define MF_RESTARTED_POLL SYS_poll

// Offsets in a thread descriptor. Both C libraries start it with a pointer to itself. glibc has a second such pointer;
// musl has links there, which point to the descriptor itself only in a process of one thread.
enum {
	MF_DESCRIPTOR_GLIBC_SELF = 16,
	MF_DESCRIPTOR_MUSL_PREVIOUS = 16,
	MF_DESCRIPTOR_MUSL_NEXT = 24,
	MF_DESCRIPTOR_MUSL_TID = 48,
	MF_DESCRIPTOR_MUSL_DETACH_STATE = 56,
	MF_DESCRIPTOR_GLIBC_TID = 720,
};

// What pthread_self() gives in the thread that has this thread pointer (fs_base).
static inline uint64_t mf_descriptor_of_thread_pointer(uint64_t thread_pointer)
{
	return thread_pointer;
}
