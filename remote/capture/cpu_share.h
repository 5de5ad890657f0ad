// cpu_share.h: /proc calls a thread "running" also while it queues for a CPU. So that a profile agrees with CPU time,
// such a thread is sampled only at the share of ticks that it has lately spent on one.
#pragma once

#include "target/proc_thread.h"

struct mf_cpu_share {
	struct mf_activity counted;
	double running, queueing; // nanoseconds, which fade
	double credit;		  // in samples
};

void mf_cpu_share_init(struct mf_cpu_share *share, pid_t tid);
// Once for each tick at which the thread is running or ready to.
bool mf_cpu_share_is_due(struct mf_cpu_share *share, struct mf_activity now);
