// accesses.h: which memory a load or a store uses.
#pragma once

#include "arch/registers.h"
#include "base/span.h"

// `registers` are those before the instruction, or after it if it `has_run`. The span is empty if the instruction is of
// no form that we know, or has overwritten a register of its address. It has no tag, which the CPU ignores.
struct mf_span mf_memory_accessed_by(uint32_t instruction, const struct mf_registers *registers, bool has_run);
