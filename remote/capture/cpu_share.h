// cpu_share.h: /proc calls a thread "running" also while it queues for a CPU. So that a profile agrees with CPU time,
// such a thread is sampled only at the share of ticks that it has lately spent on one.
#pragma once

#include "target/proc_thread.h"

struct mf_cpu_share {
	struct mf_activity counted;
	double running, queueing; // nanoseconds, which fade
	double credit;		  // in samples
	double call_credit;	  // likewise, for samples in system calls
	bool may_have_just_woken; // at the last tick that was due; known only if it is crowded
	bool makes_brief_calls;	  // in which it is often found waking, even on an idle machine
};

void mf_cpu_share_init(struct mf_cpu_share *share, pid_t tid);
// Once for each tick at which the thread is running or ready to.
bool mf_cpu_share_is_due(struct mf_cpu_share *share, struct mf_activity now);
// Whether the thread has lately queued enough to matter.
bool mf_cpu_share_is_crowded(const struct mf_cpu_share *share);
// How many times a sample counts, of a thread that is crowded or makes brief calls. Such a thread is found where it
// woke or was preempted, which is mostly the end of a system call, so samples there count only as often as its
// `system_share` allows. The rest are owed, and the next sample elsewhere counts for them: a thread that works in
// bursts is too rarely met there to catch up.
unsigned mf_cpu_share_weigh(struct mf_cpu_share *share, bool is_in_call, double system_share);
