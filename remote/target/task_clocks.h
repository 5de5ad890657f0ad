// task_clocks.h: the clocks by which the scheduler notes when a thread last ran.
//
// Each CPU has its own, which stands still during interrupts and while a hypervisor has taken the CPU away. So they
// drift apart by seconds or hours, and none runs faster than real time. Only a thread that has just run on a CPU shows
// that CPU's clock, so for each CPU that is wanted we start a thread, which runs there for some microseconds.
#pragma once

#include "base/vec.h"

#include <sys/types.h>

// From /proc/PID/task/TID/sched.
struct mf_last_run {
	uint64_t time;	// by the clock of the thread's CPU; 0 if the kernel does not tell
	uint64_t waits; // how often the thread has given up a CPU
};

// `path` is that of the file. This allocates nothing.
struct mf_last_run mf_read_last_run(int directory, const char *path);

struct mf_clock_reader;

// A zeroed set is empty.
struct mf_task_clocks {
	MF_VEC(struct mf_clock_reader *) readers;
};

// Starts to read the CPU's clock, unless that was done before or we are not to run there.
void mf_task_clocks_want(struct mf_task_clocks *clocks, int cpu);
// Ends the threads. A CPU that is too busy to run ours soon stays unread.
void mf_task_clocks_finish(struct mf_task_clocks *clocks);
// After that: the least that the CPU's clock showed at `time`, which is by CLOCK_MONOTONIC; 0 if that is not known.
uint64_t mf_task_clock_at(const struct mf_task_clocks *clocks, int cpu, uint64_t time);
void mf_task_clocks_free(struct mf_task_clocks *clocks);
