// repairs.h: corrects a step where compilers are known to write wrong unwind information.
#pragma once

#include "elf/cfi_check.h"
#include "target/target.h"
#include "unwind/step.h"

// Whether the function's entry is known to be wrong at `address`. The frame is then left to stubs.h.
bool mf_distrusts_fde(struct mf_target *target, struct mf_span function, uint64_t address, struct mf_fde_traits traits);
// For a step out of a frame that was interrupted, and so may be in its epilogue.
void mf_repair_interrupted_step(const struct mf_registers *callee, struct mf_step *step);
