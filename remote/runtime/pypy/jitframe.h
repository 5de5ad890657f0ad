// jitframe.h: the object in which a running trace keeps its values, and its native frame.
#pragma once

#include "arch/registers.h"

// Offsets.
enum { MF_JITFRAME_CALL_GUARD = 24, MF_JITFRAME_REPLACEMENT = 56, MF_JITFRAME_SLOT_COUNT = 64, MF_JITFRAME_SLOTS = 72 };

// Of the native frame that a loop and all its bridges share, with the return address.
extern const uint64_t mf_pypy_trace_frame_size;

// The first slots stand for registers. False for any other slot.
bool mf_pypy_register_of_slot(unsigned slot, unsigned *ret);
