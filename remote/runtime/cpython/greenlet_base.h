// greenlet_base.h: where the stack of a running greenlet ends.
//
// Greenlets take turns on their thread's stack. What lies beyond the frame that started a greenlet is whatever other
// greenlets have left there: it can look like callers, or like damage. That frame is known by its call of the
// greenlet's Python function, since the extension may have no symbols.
#pragma once

#include "runtime/cpython/chain.h"

// The code of the extension; empty if it is not loaded.
struct mf_span mf_greenlet_code(struct mf_cpython *python);
// For a frame in that code. `chain` is the thread's, or NULL if it has none.
bool mf_starts_greenlet(struct mf_cpython *python, const struct mf_chain *chain, const struct mf_frame_step *step);
// A switch changes the stack before it changes the thread state. True if the thread is in a switch, and `chain` may
// be another greenlet's than the native frames are.
bool mf_is_between_greenlets(struct mf_cpython *python, const struct mf_chain *chain, struct mf_snapshot *snapshot,
			     const struct mf_native_stack *native);
