// enclosing_calls.h: the inlined calls of running code, where the scopes do not show them.
//
// Only a guard with resume data of its own knows the frames at its place. A call that is under way both at the last
// such guard and at the next is under way between them. A call that begins or ends between them is not found.
#pragma once

#include "runtime/pypy/frames.h"
#include "runtime/pypy/trace_point.h"

// Appends those calls, outermost first.
void mf_pypy_add_enclosing_calls(const struct mf_pypy_trace_point *point, struct mf_pypy_frames *frames);
