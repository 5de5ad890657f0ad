// stubs.h: steps out of the small pieces of code that are known to lack unwind information.
// Each stub is recognised by its exact bytes or by its section, so none of this is a guess.
#pragma once

#include "unwind/walker.h"

// Takes the interrupted registers from the context that the kernel left under a signal handler.
enum mf_unwind_status mf_step_signal_frame(struct mf_stack_reader stack, struct mf_registers *registers);
// Turns the registers into the caller's, and marks the frame if it is a signal frame or a trampoline. MF_UNWIND_NO_INFO
// if the code at the frame's pc is no stub that we know.
enum mf_unwind_status mf_step_stub(struct mf_walk *walk, const struct mf_frame_step *step);
