// interleave.h: makes one Python stack of those that several Pythons have on one thread, by the frames' anchors alone.
#pragma once

#include "runtime/runtime.h"

// The one gap at which no frame is lost.
extern const char mf_gap_order_unknown[];

// `stacks` are in the set's order, and `ret` has no frames yet. Where anchors are lacking, each Python's remaining
// frames stay together, and a gap parts them from the next Python's. `native` may be NULL. False when memory runs out.
bool mf_interleave_pythons(const struct mf_python_stack *stacks, size_t count, uint64_t sp,
			   const struct mf_native_stack *native, struct mf_python_stack *ret);
