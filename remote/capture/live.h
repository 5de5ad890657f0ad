// live.h: gets one thread's stack with the least disturbance that will do, retrying as needed.
#pragma once

#include "process/process.h"
#include "target/tracer.h"

// With none of these, a thread is read if it is running.
enum mf_reach {
	MF_REACH_WAITING = 1 << 0,
	MF_REACH_BY_CPU_SHARE = 1 << 1, // a running thread only when it is due
	MF_REACH_MAY_DROP = 1 << 2,	// for a profile, which counts what it loses; a dump tries another instant
};

enum mf_reading {
	MF_READING_DONE,
	MF_READING_SKIPPED, // out of reach
	MF_READING_FAILED,  // the view is one gap that says why
	MF_READING_GONE,
};

// Returns early, with MF_READING_FAILED, when the tracer must end.
enum mf_reading mf_read_thread(struct mf_process *process, struct mf_tracer *tracer, struct mf_tracked_thread *thread,
			       unsigned reach);
// Asks for a stop, unless the thread has lately failed to heed one.
enum mf_stop_result mf_request_stop(struct mf_tracer *tracer, struct mf_tracked_thread *thread, struct mf_stop *ret);
// Waits for the stop, and copies the thread into a prepared take.
enum mf_stop_result mf_copy_when_stopped(struct mf_process *process, struct mf_tracer *tracer, struct mf_take *take,
					 struct mf_stop *stop, uint64_t deadline);
