// walk.h: from a thread's registers to its native frames.
#pragma once

#include "unwind/walker.h"

// These replace `ret` with as many frames as could be found. Where a frame's caller cannot be found, the walk leaves a
// gap and resumes at the next anchor that the unwind hooks list, if there is one.
void mf_walk(struct mf_walker *walker, struct mf_unwind_hooks hooks, const struct mf_registers *registers,
	     struct mf_snapshot *stack, unsigned flags, struct mf_native_stack *ret);
// The direct path over a thread that we have stopped: registers and stack come through ptrace.
void mf_walk_stopped_thread(struct mf_walker *walker, struct mf_unwind_hooks hooks, pid_t tid,
			    struct mf_native_stack *ret);
