// live.h: gets the stack of one thread of a running process, by whichever way disturbs it least.
#pragma once

#include "capture/attempt.h"

enum mf_selection {
	MF_ANY_THREAD,
	MF_IF_WAITING,
	MF_IF_RUNNING, // and if it is due by its share of a CPU; see cpu_share.h
};

enum mf_reading {
	MF_READING_DONE,
	MF_READING_SKIPPED, // the thread is not of the selection
	MF_READING_FAILED,  // its stack is one gap that says why
	MF_READING_GONE,
};

// Makes attempts until the policy is content. Returns early, with MF_READING_FAILED, when the tracer must end.
enum mf_reading mf_read_live_thread(struct mf_capture *capture, struct mf_tracer *tracer,
				    struct mf_tracked_thread *thread, enum mf_selection selection);
// Neither stops nor interrupts the thread. If it waits where /proc says, it gets its whole stack, as far as that can be
// had so, and the result is true.
bool mf_read_if_waiting(struct mf_capture *capture, struct mf_tracked_thread *thread);
