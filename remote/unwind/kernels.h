// kernels.h: finds the caller of a generated kernel: code that no unwind information describes and that calls no other,
// as oneDNN writes for a convolution.
//
// Such code keeps no frame pointer, but it does return. So its instructions are followed from the pc to that return,
// and the result is believed if a call stands before the return address and the stack leads on from there.
#pragma once

#include "unwind/walker.h"

// For a walk that has ended for lack of unwind information. True if the walk can go on at the last frame's caller,
// which will be marked as guessed. Otherwise the stack's `end` says why not.
bool mf_step_out_of_kernel(struct mf_walk *walk, struct mf_native_stack *stack);
