// frame_chain.h: steps out of announced code that has no unwind information, by its frame pointer.
//
// Code that keeps no frame pointer may leave an older frame's value in that register, and following the value would
// skip frames. A skipped frame's return address would lie between sp and the frame pointer. So the step is made only if
// no return address lies there, or if the code is seen to set up a frame.
#pragma once

#include "unwind/walker.h"

#define MF_MAX_PROLOGUE_SEARCH (256 * MF_KIB)
#define MF_MAX_FRAME_SIZE MF_MIB

// The span of `code` is empty if the extent of the code is not known. Sets `guessed` if we cannot be sure whether the
// code had set up its frame.
enum mf_unwind_status mf_step_by_frame_pointer(struct mf_walker *walker, const struct mf_frame_step *step,
					       struct mf_jit_code *code, bool *guessed);
// For a caller whose sp is taken to lie just above its return address. Where a callee may save that address anywhere
// in its frame, this finds the true sp from the caller's frame pointer. False if the caller needs it, and it cannot.
bool mf_settle_stack_pointer(struct mf_walker *walker, struct mf_registers *caller);

// The parts of that step that are the same on every CPU.
uint64_t mf_stack_word_or_zero(const struct mf_frame_step *step, uint64_t address);
bool mf_can_return_to(const struct mf_frame_step *step, uint64_t word);
// The caller's sp is yet to be settled.
enum mf_unwind_status mf_follow_frame_pointer(const struct mf_frame_step *step, bool has_prologue);
