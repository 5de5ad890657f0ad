// delegation.h: a generator that only passes a call on, by "yield from" or "await", has no scope in compiled code.
//
// Such a generator's frame is an object, and a nearby guard says where the trace keeps that object. But the trace is
// not at the guard, so what we find there must fit the scopes. A trace is compiled for particular generators, so the
// true answer for a scope never changes, and we keep the answer that most samples give.
#pragma once

#include "runtime/pypy/frames.h"
#include "runtime/pypy/trace_point.h"

// The frames from `first` on are the frames of the live scopes. They become one lost frame if delegating frames are
// missing among them and cannot be found.
void mf_pypy_add_delegating_frames(const struct mf_pypy_trace_point *point, struct mf_pypy_frames *frames,
				   size_t first);
