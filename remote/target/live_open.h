// live_open.h: gets access to a running process, and again to each program that it goes on to run.
#pragma once

#include "target/live.h"

// Checks that the process exists and can be read. A thread's id stands for its process.
// On failure nothing is left to close.
struct mf_error *mf_live_open(struct mf_live *live, pid_t pid);
void mf_live_close(struct mf_live *live);
// Binds to the program that the process runs now. MF_GONE if there is none.
struct mf_error *mf_live_bind_program(struct mf_live *live);
