// cpu.h: chooses the CPU that we are built for. We read only processes of that same CPU.
// All that is particular to a CPU is in files and folders named for it; docs/cpus.md lists them.
#pragma once

#include <stdint.h>

// The number of a system call that this CPU does not have. No thread is ever in it.
#define MF_ABSENT_SYSCALL (-2L)

// The word at offset `at` of a structure holds the address of its offset `to`.
struct mf_inner_pointer {
	uint16_t at, to;
};

// The compiler of the BPF program is told the CPU.
#if defined __x86_64__ || defined MF_BPF_FOR_x86_64
#include "arch/x86_64/cpu.h"
#elif defined __aarch64__ || defined MF_BPF_FOR_aarch64
#include "arch/aarch64/cpu.h"
#else
#error "there is no port to this CPU"
#endif
