// segment.h: steps from frame to frame, for as long as each frame's caller can be found.
#pragma once

#include "unwind/walker.h"

// Appends frames. Gives MF_UNWIND_OK only on reaching `last_cfa`.
enum mf_unwind_status mf_walk_segment(struct mf_walk *walk, struct mf_native_stack *stack);
