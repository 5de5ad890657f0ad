// recovery.h: gets below a frame whose caller cannot be found.
//
// The next anchor lies in a call of the evaluator, at a fixed distance from that call's CFA. The evaluator saves every
// callee-saved register, so its CFA alone gives its caller's registers, whatever inner frames did.
#pragma once

#include "unwind/walker.h"

// Marks the gap at the stack's end, appends the evaluator's frame, and leaves the walk at that frame's caller.
// False if there is no exact way to go on.
bool mf_recover(struct mf_walk *walk, struct mf_native_stack *stack);
