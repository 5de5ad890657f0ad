// control.h: the state behind struct mf_control, for the two files that implement it.
#pragma once

#include "control/breakpoints.h"
#include "control/stepper.h"
#include "process/process.h"

struct mf_control {
	struct mf_breakpoints breakpoints;
	struct mf_stepper step;
	struct mf_traps traps;
	struct mf_notices notices;
	size_t threads;

	// Of the process.
	bool is_attached, is_refused, has_told_of_entries, has_told_of_others;
	// Of the one Python that we stop in. Its module would not do, since a control outlives a handle.
	uint64_t python_bias;
	struct mf_hooks hooks;
	// The kernel clears the debug registers in an exec, and GDB would go on counting them as set. So we give them
	// up at the C library's function, and take them again if that returns.
	uint64_t exec, exec_return;
	uint64_t thread_exit;	  // the C library's function, which ends a step's frame unseen
	struct mf_halt last_halt; // until the next trap
	struct mf_control_stop stop;
	char *stop_text;
};

// One call's view of a stopped thread.
struct mf_control_call {
	struct mf_scene scene;
	struct mf_process *process;
	const struct mf_host_thread *thread;
};

// `process` and `thread` may be NULL.
void mf_control_start_call(struct mf_control *control, struct mf_process *process, const struct mf_host_thread *thread,
			   struct mf_control_call *ret);
// Makes a halt into the caller's stop, and ends the step if it is one.
const struct mf_control_stop *mf_control_conclude(struct mf_control *control, struct mf_halt halt);
// Brings the traps up to date.
void mf_control_plan(struct mf_control *control);
// The first frame of the user's native code from `start` on that is inside a Python frame, or anywhere if that is 0.
struct mf_return_site mf_find_users_frame(struct mf_process *process, const struct mf_host_stack *stack, size_t start,
					  uint64_t python_frame);
