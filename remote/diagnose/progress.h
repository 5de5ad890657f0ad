// progress.h: how much each thread of a running process has run, and for how long it has not. A stop of ours wakes a
// waiting thread, so this is read before the dump.
#pragma once

#include "diagnose/finding.h"
#include "target/task_clocks.h"

struct mf_thread_progress {
	pid_t tid;
	struct mf_activity activity;
	struct mf_last_run last_run;
	int cpu;
	unsigned releases;
};

// A zeroed one is empty.
struct mf_progress {
	MF_VEC(struct mf_thread_progress) threads;
	struct mf_task_clocks clocks;
	uint64_t read_at;
};

// Before any thread is stopped. `tid` is the only thread that is wanted, or 0. Only the first call counts.
void mf_progress_read(struct mf_progress *progress, const struct mf_findings *findings, pid_t tid);
// After the last round: fills in `cpu_ns`, `switches` and `idle_ns`.
void mf_progress_attach(struct mf_progress *progress, struct mf_findings *findings);
void mf_progress_free(struct mf_progress *progress);
