// stack.h: reads a thread's Python stack, while the thread is held.
//
// The shadow stack says which frames there are, compiled code adds the frames that it has inlined, and the chain of
// frame objects gives the positions of the interpreted frames. None of the three is enough by itself.
#pragma once

#include "runtime/pypy/state.h"

void mf_pypy_read_stack(struct mf_pypy *pypy, const struct mf_captured_thread *captured, struct mf_snapshot *snapshot,
			struct mf_pypy_copy *ret);
