// sleepers.h: tells in one system call that none of a crowd of sleeping threads has run.
//
// The process's CPU clock is the sum of its threads' run times. If it has grown by no more than those of the threads
// that we watch, the others have not run. A thread's time is added only when it blocks or at the scheduler's tick,
// though, so a short run is noticed after it is over. Therefore a thread that has run is watched for a while, and all
// are once the runs that went unseen are enough to show in a profile.
#pragma once

#include "process/threads.h"

// A zeroed one is valid.
struct mf_sleepers {
	MF_VEC(struct mf_listed_thread *) watched; // all the others, by tid
	bool has_baseline;
	uint64_t baseline;	 // the sleepers' run time
	uint64_t next_roll_call; // 0 while every thread is looked at
	bool were_passed_over;	 // since the last one
	uint64_t unseen;	 // run time, beyond the share that is allowed
	uint64_t first_tick, ticks;
};

// Before a tick. If true, only the watched threads need a look.
bool mf_sleepers_are_asleep(struct mf_sleepers *sleepers, pid_t pid);
// After a tick that looked at every thread.
void mf_sleepers_regroup(struct mf_sleepers *sleepers, const struct mf_threads *threads,
			 const struct mf_program *program, bool needs_stacks);
// When threads have come or gone, or their stacks are outdated.
void mf_sleepers_forget(struct mf_sleepers *sleepers);
