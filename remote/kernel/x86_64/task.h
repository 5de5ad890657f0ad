// task.h: for the BPF program: where x86-64 Linux keeps a thread's registers.
#pragma once

#include "kernel/protocol.h"

#include <bpf/bpf_helpers.h>

struct thread_struct {
	unsigned long fsbase;
} __attribute__((preserve_access_index));

// Words of an elf_gregset_t, which begins as the kernel's struct pt_regs does.
enum { SAVED_PC = 16, SAVED_SP = 19, PT_REGS_WORDS = 21, SAVED_THREAD_POINTER = 21 };
#define RED_ZONE 128

// `saved` is what the thread left on entering the kernel, by a system call or an interrupt.
static __always_inline void read_registers(const void *saved, const struct thread_struct *thread,
					   struct mf_thread_facts *ret)
{
	bpf_probe_read_kernel(ret->registers, PT_REGS_WORDS * sizeof(uint64_t), saved);
	ret->registers[SAVED_THREAD_POINTER] = thread->fsbase;
}

// Both C libraries put a thread's descriptor just above its stack.
static __always_inline uint64_t thread_stack_top(uint64_t thread_pointer)
{
	return thread_pointer;
}
