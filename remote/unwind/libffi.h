// libffi.h: the frame pointer of libffi's call, which /proc does not tell. Every wait under ctypes or cffi needs it.
#pragma once

#include "unwind/walker.h"

// For a frame whose rule needs that register, and sets it in the walk's. False unless the frame is libffi's call, with
// no arguments on the stack. The place is then fixed, and is checked, so this is no guess.
bool mf_find_libffi_frame_pointer(struct mf_walk *walk, const struct mf_native_frame *frame);
