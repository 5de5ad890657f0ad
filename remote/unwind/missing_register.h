// missing_register.h: a register that /proc does not tell, where the code shows its value for certain.
#pragma once

#include "unwind/walker.h"

// For a frame whose rule needs a register. Sets that register in the walk's, if it can be had without a guess.
bool mf_find_missing_register(struct mf_walk *walk, const struct mf_native_frame *frame);
