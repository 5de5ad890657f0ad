// traces.h: the shape of the machine code that PyPy's JIT generates.
//
// A loop and all its bridges share one native frame of a fixed size. While that frame is set up, an entry in the
// thread's shadow stack gives the frame's lowest address, its base.
#pragma once

#include "jit/unwind_hooks.h"
#include "runtime/pypy/block.h"

// Finds the block's detours and guards.
bool mf_pypy_survey_block(struct mf_pypy_block *block, struct mf_target *target);
// For the trace whose native frame is at `base`. The jitframe is 0 if it was not found.
struct mf_pypy_values mf_pypy_find_values(struct mf_pypy_heap *heap, const struct mf_registers *registers,
					  uint64_t base);
// For a frame in generated code. `base` is the lowest base at or above the frame's sp, or 0.
enum mf_unwind_status mf_pypy_step_trace(const struct mf_frame_step *step, uint64_t base);
