// repairs.h: corrects a step where compilers are known to write wrong unwind information.
#pragma once

#include "unwind/accessors.h"

// For a step out of a frame that was interrupted, and so may be in its epilogue.
void mf_repair_interrupted_step(const struct mf_registers *callee, struct mf_step *step);
