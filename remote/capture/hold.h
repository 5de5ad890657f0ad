// hold.h: gets the stacks of several threads of a running process, all of one moment.
//
// The waiting threads are read first, while the rest run on. Then comes the hold: the running threads are stopped
// together and copied, and the waiting ones are checked not to have run. A thread whose instant of the hold is not
// good enough is read again by itself. If that has taught us what the instant lacked, the hold is repeated once.
#pragma once

#include "capture/attempt.h"

// For whoever needs more of that moment than the stacks.
struct mf_observer {
	void (*before_hold)(struct mf_observer *observer); // again if the hold is repeated
	void (*during_hold)(struct mf_observer *observer);
	// Whether the thread should be stopped for the hold even if it is waiting.
	bool (*must_hold)(struct mf_observer *observer, const struct mf_tracked_thread *thread);
	// For each thread that ran during the hold. NULL spares the work of finding those.
	void (*saw_run)(struct mf_observer *observer, const struct mf_tracked_thread *thread);
};

// Afterwards each thread has a stack, or has ended.
struct mf_error *mf_read_threads_together(struct mf_capture *capture, struct mf_tracked_thread *const *threads,
					  size_t count, struct mf_observer *observer);
