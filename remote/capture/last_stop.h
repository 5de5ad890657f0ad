// last_stop.h: where a stop found a thread whose waits /proc hides, so that one stop serves for the whole wait.
#pragma once

#include "base/span.h"
#include "target/proc_thread.h"

// A zeroed one knows nothing.
struct mf_last_stop {
	struct mf_position position;
	uint64_t voluntary_switches; // the stop is among them
	struct mf_span stack;
	uint64_t stack_hash;
};

// With the thread in a stop that has interrupted its wait.
void mf_remember_stop(struct mf_last_stop *stop, const struct mf_proc_thread *thread,
		      const struct mf_position *position, struct mf_span stack);
// For a thread that waits now. Fills `ret` if the thread went straight back to the wait in which it was stopped.
bool mf_recall_stop(struct mf_last_stop *stop, const struct mf_proc_thread *thread, struct mf_position *ret);
