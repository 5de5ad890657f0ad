// activation.h: the Python frames of one running piece of compiled code. It keeps its own frame's position to
// itself, and the frames of the calls that it has inlined mostly do not exist.
#pragma once

#include "runtime/pypy/frames.h"
#include "runtime/pypy/trace_point.h"

// `frames` is outermost first. Its last is the one in which the trace started, unless that was a loop of the
// runtime's own. Appends those that the trace has entered.
void mf_pypy_add_activation(struct mf_pypy_frames *frames, struct mf_pypy_trace_point point);
