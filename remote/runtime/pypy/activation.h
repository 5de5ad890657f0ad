// activation.h: the Python frames of one running piece of compiled code. Such code does not store its position in its
// frame object, and the frame objects of the calls that it has inlined mostly do not exist.
#pragma once

#include "runtime/pypy/frames.h"
#include "runtime/pypy/trace_point.h"

// `frames` is outermost first. Its last frame is the frame in which the trace started, unless the trace started in a
// loop of the runtime's own. Appends the frames that the trace has entered. False if inner ones may be missing.
bool mf_pypy_add_activation(struct mf_pypy_frames *frames, struct mf_pypy_trace_point point);
