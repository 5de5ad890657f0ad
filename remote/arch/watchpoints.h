// watchpoints.h: the CPU's debug registers, as a tracer reaches them.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// False if the kernel refuses or forgets what is written to them, as gVisor forgets it. True also if the thread is in
// no ptrace stop of the calling thread's, since nothing can be told then. The registers keep their values.
bool mf_keeps_debug_registers(pid_t tid);
