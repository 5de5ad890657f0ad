// with_blocks.h: the `with` statements that a frame is inside, and a look at its bytecode.
//
// A `with` leaves its manager's __exit__ on the frame's stack of values. A running frame does not record how high that
// stack is, and it may be waiting to enter. But what an exception would leave on the stack is in use and is entered.
#pragma once

#include "runtime/cpython/dumped_frames.h"

#define MF_MAX_MANAGERS 20 // CPython's own limit for nested blocks, to 3.12

// Innermost first, and only those that the frame was inside in the dump too. Gives how many there are.
size_t mf_list_managers(struct mf_heap heap, const struct mf_dumped_frame *frame, uint64_t ret[MF_MAX_MANAGERS]);
// Whether the code before the frame's position gets this attribute, of whichever object. It errs towards true.
bool mf_has_passed_attribute(struct mf_heap heap, const struct mf_dumped_frame *frame, const char *name);
