// anchors.h: finds each Python frame's anchor among the native frames.
//
// Compiled code gives the base of its frame. An interpreted frame's entry in the shadow stack is not on the
// C stack, but the function that pushed the entry keeps the entry's address in a callee-saved register,
// which younger frames inherit.
#pragma once

#include "runtime/pypy/state.h"

// `native` may be NULL. False when memory runs out.
bool mf_pypy_anchor_frames(const struct mf_pypy_copy *copy, const struct mf_native_stack *native,
			   struct mf_python_stack *ret);
