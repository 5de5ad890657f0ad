// resume.h: finds the native frame that holds an anchor, and its caller's registers, with no help from younger frames.
#pragma once

#include "unwind/walker.h"

// Sets the frame's pc and sp, and what can be known of `caller`, which must have no register yet.
bool mf_step_from_anchor(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor,
			 struct mf_native_frame *frame, struct mf_registers *caller);
