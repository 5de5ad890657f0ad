// watchpoints.h: the CPU's debug registers, as a tracer reaches them.
#pragma once

#include "arch/registers.h"
#include "base/span.h"

#include <stdbool.h>
#include <sys/types.h>

// False if the kernel refuses or forgets what is written to them, as gVisor forgets it. True also if the thread is in
// no ptrace stop of the calling thread's, since nothing can be told then. The registers keep their values.
bool mf_keeps_debug_registers(pid_t tid);

// Whether a debugger may report one of the watchpoints at these addresses when the other was met.
bool mf_may_confuse_watchpoints(uint64_t address, uint64_t other);
// The memory that a thread has just used, as it stops for a watchpoint; empty if that is not known. `code` is the word
// that ends at its pc.
struct mf_span mf_find_last_access(uint64_t code, const struct mf_registers *registers);
