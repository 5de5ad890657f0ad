// hold.h: the stacks of all threads at one instant.
#pragma once

#include "process/process.h"

// For whoever needs more of that instant than the stacks. It may be called again, if the dump has to be repeated.
struct mf_observer {
	void (*begin)(struct mf_observer *observer); // the threads are listed, and the waiting ones read
	void (*while_held)(struct mf_observer *observer);
};

// `tid` is 0 for all.
struct mf_error *mf_dump_live(struct mf_process *process, pid_t tid, struct mf_observer *observer);
// Of a core or a host.
struct mf_error *mf_dump_frozen(struct mf_process *process, pid_t tid, const struct mf_core_thread *threads,
				size_t count, struct mf_observer *observer);
struct mf_position mf_host_position(const struct mf_host_registers *registers, long syscall);
