// cpu.h: x86-64's registers and calling convention. Code outside this CPU's folders may use every name here, except the
// names of the registers themselves.
#pragma once

#include <stdint.h>

#define MF_CPU_NAME "64-bit x86"
#define MF_ELF_MACHINE EM_X86_64
#define MF_LARGEST_PAGE UINT64_C(0x1000) // that a kernel can have as its ordinary one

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

#define MF_FIRST_ARGUMENT MF_RDI
#define MF_CALL_RESULT MF_RAX
// Patterns for the names of the kernel's entry points for interrupts.
#define MF_KERNEL_INTERRUPT_ENTRIES "asm_*"

// Whether a call leaves its return address in a register, and which. A function then saves it where it likes, or not.
#define MF_HAS_LINK_REGISTER 0
#define MF_LINK_REGISTER MF_RIP
// Whether a saved return address may have a signature in its top bits.
#define MF_SIGNS_RETURN_ADDRESSES 0
// Whether a compiler is known to make CPython's new frame current before it has linked that frame to its callers.
#define MF_PUBLISHES_FRAMES_EARLY 0
// A call pushes its return address, which so lies this far below the callee's CFA.
#define MF_RETURN_SLOT_DEPTH UINT64_C(8)
// A function may keep data this far below its stack pointer.
#define MF_RED_ZONE 128
// From a signal frame's sp to its ucontext_t.
#define MF_SIGNAL_CONTEXT_OFFSET 0

// How many bytes before the pc of a thread in a system call can show which call it made.
#define MF_SYSCALL_CODE_SIZE 7
// If not 0, the kernel forgets a call before the thread stops, and sets the pc back by this much to restart the call.
#define MF_SYSCALL_REWIND 0

// The calls that newer CPUs do without, for the table in syscalls.c.
#define MF_OWN_SYSCALLS(CALL, RESTARTS) \
	RESTARTS(poll), RESTARTS(select), RESTARTS(pause), CALL(open), CALL(creat), CALL(stat), CALL(lstat), \
		CALL(access), CALL(readlink), CALL(mkdir), CALL(rmdir), CALL(unlink), CALL(rename), CALL(epoll_wait), \
		CALL(fork), CALL(vfork)
#define MF_SYS_POLL SYS_poll
#define MF_SYS_SELECT SYS_select
#define MF_SYS_EPOLL_WAIT SYS_epoll_wait
#define MF_SYS_OPEN SYS_open
#define MF_SYS_CREAT SYS_creat

// The words that the BPF program copies: the kernel's struct pt_regs, and then the thread pointer. Together they
// are the start of a struct user_regs_struct.
enum { MF_COPIED_PC = 16, MF_COPIED_SP = 19, MF_COPIED_THREAD_POINTER = 21, MF_COPIED_WORDS };
// Whether the kernel may not yet know the thread pointer of the main thread of a new program.
#define MF_COPY_MAY_LACK_THREAD_POINTER 0
// The type of a core's note that has a thread's pointer; 0 if that is among its registers.
#define MF_THREAD_POINTER_NOTE 0

// How far below the thread pointer (fs_base) the thread's descriptor may start, which is what pthread_self() gives.
#define MF_MAX_DESCRIPTOR_DEPTH UINT64_C(0)

// What tells glibc's descriptor from other memory. musl's starts with its own address too. It has links in place of the
// second pointer, which point to the descriptor itself only in a process of one thread.
static const struct mf_inner_pointer mf_glibc_inner_pointers[] = { { .at = 0, .to = 0 }, { .at = 16, .to = 0 } };

// Offsets in a thread descriptor.
enum {
	MF_DESCRIPTOR_MUSL_PREVIOUS = 16,
	MF_DESCRIPTOR_MUSL_NEXT = 24,
	MF_DESCRIPTOR_MUSL_TID = 48,
	MF_DESCRIPTOR_MUSL_DETACH_STATE = 56,
	MF_DESCRIPTOR_GLIBC_TID = 720,
};
