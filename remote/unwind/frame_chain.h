// frame_chain.h: steps out of announced code that has no unwind information, by its frame pointer.
//
// Code that keeps none may leave an older frame's in the frame pointer, and following that would skip frames. A skipped
// frame's return address would lie between sp and the frame pointer. So the step is made if there is none, or if the
// code is seen to set up a frame.
#pragma once

#include "jit/unwind_hooks.h"

// The span of `code` is empty if it is not known. Sets `guessed` if the frame could also have been one that had not
// been set up.
enum mf_unwind_status mf_step_by_frame_pointer(const struct mf_frame_step *step, struct mf_jit_code *code,
					       bool *guessed);
