// frame_chain.h: steps out of announced code that has no unwind information, by its frame pointer.
//
// Code that keeps no frame pointer may leave an older frame's value in that register, and following the value would
// skip frames. A skipped frame's return address would lie between sp and the frame pointer. So the step is made only if
// no return address lies there, or if the code is seen to set up a frame.
#pragma once

#include "unwind/walker.h"

// The span of `code` is empty if the extent of the code is not known. Sets `guessed` if we cannot be sure whether the
// code had set up its frame.
enum mf_unwind_status mf_step_by_frame_pointer(struct mf_walker *walker, const struct mf_frame_step *step,
					       struct mf_jit_code *code, bool *guessed);
// Returns from a function of which we know only that it has saved its return address at `slot`.
enum mf_unwind_status mf_return_through_slot(struct mf_walker *walker, struct mf_stack_reader stack, uint64_t slot,
					     struct mf_registers *registers);
