// gap_frames.h: guesses at the frames inside a gap, between a frame with no known caller and the evaluator.
//
// Stacks are full of old return addresses. One is believed only if its call can be tied to the code
// that was lost, the walk from it arrives exactly at the evaluator's frame, and each call on the way can have led to
// the frame inside it.
#pragma once

#include "unwind/walker.h"

// Appends what passes, marked as guessed. `anchor` and `cfa` are the evaluator's.
void mf_guess_gap_frames(const struct mf_walk *walk, struct mf_native_stack *stack, uint64_t anchor, uint64_t cfa);
