// gap_frames.h: guesses at the frames inside a gap, between a frame with no known caller and the evaluator.
//
// Stacks are full of old return addresses. A return address is believed only if its call can be tied to the code that
// was lost, the walk from that address arrives exactly at the evaluator's frame, and each call on the way can have led
// to the next inner frame.
#pragma once

#include "unwind/walker.h"

// Appends the frames that pass these checks, marked as guessed. `resumed` is the frame that holds `anchor`.
void mf_guess_gap_frames(const struct mf_walk *walk, struct mf_native_stack *stack, uint64_t anchor,
			 const struct mf_native_frame *resumed);
