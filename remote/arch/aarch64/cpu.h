// cpu.h: aarch64's registers and calling convention. Code outside this CPU's folders may use every name here, except
// the names of the registers themselves. ../x86_64/cpu.h says what each is for.
#pragma once

#include <stdint.h>

#define MF_CPU_NAME "64-bit Arm"
#define MF_ELF_MACHINE EM_AARCH64
#define MF_LARGEST_PAGE UINT64_C(0x10000)

// Numbered as in DWARF and libunwind.
enum mf_register {
	MF_X0,
	MF_X8 = 8,
	MF_X16 = 16,
	MF_X17,
	MF_X19 = 19,
	MF_X29 = 29,
	MF_X30,
	MF_SP,
	MF_PC,
	MF_REGISTER_COUNT,
};

#define MF_FP MF_X29
#define MF_GENERAL_REGISTERS MF_PC

typedef uint64_t mf_register_mask;
typedef uint16_t mf_saved_mask;

#define MF_CALLEE_SAVED_COUNT 11
static const uint8_t mf_callee_saved[MF_CALLEE_SAVED_COUNT] = { 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, MF_X29 };
#define MF_CALLEE_SAVED_MASK (((UINT64_C(1) << MF_CALLEE_SAVED_COUNT) - 1) << MF_X19)

static const uint8_t mf_syscall_arguments[] = { 0, 1, 2, 3, 4, 5 };

#define MF_FIRST_ARGUMENT MF_X0
#define MF_CALL_RESULT MF_X0
#define MF_KERNEL_INTERRUPT_ENTRIES "el1h_64_irq", "el0t_64_irq"

#define MF_HAS_LINK_REGISTER 1
#define MF_LINK_REGISTER MF_X30
#define MF_SIGNS_RETURN_ADDRESSES 1
#define MF_PUBLISHES_FRAMES_EARLY 1
// A function saves x29 and x30 together, as its frame record. Only clang puts that at the top of the frame.
#define MF_RETURN_SLOT_DEPTH UINT64_C(8)
#define MF_RED_ZONE 0
#define MF_SIGNAL_CONTEXT_OFFSET 128 // a siginfo_t comes first

#define MF_SYSCALL_CODE_SIZE 8
#define MF_SYSCALL_REWIND 4

#define MF_OWN_SYSCALLS(CALL, RESTARTS)
#define MF_SYS_POLL MF_ABSENT_SYSCALL
#define MF_SYS_SELECT MF_ABSENT_SYSCALL
#define MF_SYS_EPOLL_WAIT MF_ABSENT_SYSCALL
#define MF_SYS_OPEN MF_ABSENT_SYSCALL
#define MF_SYS_CREAT MF_ABSENT_SYSCALL

// The kernel's struct pt_regs as far as the number of the system call, and then the thread pointer.
enum {
	MF_COPIED_SP = 31,
	MF_COPIED_PC,
	MF_COPIED_FIRST_ARGUMENT = 34,
	MF_COPIED_SYSCALL,
	MF_COPIED_THREAD_POINTER,
	MF_COPIED_WORDS,
};
// The kernel saves the register only when the thread leaves its CPU.
#define MF_COPY_MAY_LACK_THREAD_POINTER 1
#define MF_THREAD_POINTER_NOTE NT_ARM_TLS

// The descriptor ends at the thread pointer, and its size depends on the C library and its release.
#define MF_MAX_DESCRIPTOR_DEPTH UINT64_C(2560)

// glibc's descriptor does not start with its own address, but it does point to its first block of thread-specific data.
static const struct mf_inner_pointer mf_glibc_inner_pointers[] = { { .at = 784, .to = 272 } };

enum {
	MF_DESCRIPTOR_MUSL_PREVIOUS = 8,
	MF_DESCRIPTOR_MUSL_NEXT = 16,
	MF_DESCRIPTOR_MUSL_TID = 32,
	MF_DESCRIPTOR_MUSL_DETACH_STATE = 40,
	MF_DESCRIPTOR_GLIBC_TID = 208,
};
