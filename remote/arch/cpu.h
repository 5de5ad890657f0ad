// cpu.h: chooses the CPU that we are built for. We read only processes of that same CPU.
//
// All that is particular to a CPU is in folders named for it. A port needs:
//   arch/CPU/              cpu.h with every name that the others define; a C file for each other header in arch/
//   target/CPU/code.c      calls and jumps, for target/code.h
//   unwind/CPU/            the steps out of code that has no unwind information
//   runtime/*/CPU/         the shape of each JIT's code
//   gdb-plugin             a module for cpu.py to choose
#pragma once

#ifdef __x86_64__
#include "arch/x86_64/cpu.h"
#else
#error "there is no port to this CPU"
#endif
