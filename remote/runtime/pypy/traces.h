// traces.h: the shape of the machine code that PyPy's JIT generates.
//
// A loop and all its bridges share one native frame of a fixed size. While that frame is set up, an entry in the
// thread's shadow stack gives the frame's lowest address, its base.
#pragma once

#include "jit/unwind_hooks.h"
#include "runtime/pypy/block.h"

// The native frame of a running piece of compiled code.
struct mf_pypy_trace_frame {
	uint64_t base;
	const struct mf_registers *registers; // the thread's
	const struct mf_native_frame *native; // NULL unless the thread was unwound as far as this frame
};

#define MF_PYPY_MAX_POSITIONS 3

// Whether this CPU's JIT gives the calls that it inlines a scope in the map of compiled code.
extern const bool mf_pypy_scopes_show_inlining;

// Finds the block's detours and guards.
bool mf_pypy_survey_block(struct mf_pypy_block *block, struct mf_target *target);
// Gives the count. The trace stands at the first of these addresses that lies in a block.
size_t mf_pypy_list_positions(const struct mf_pypy_trace_frame *frame, struct mf_snapshot *memory,
			      uint64_t ret[MF_PYPY_MAX_POSITIONS]);
// The jitframe is 0 if it was not found.
struct mf_pypy_values mf_pypy_find_values(struct mf_pypy_heap *heap, const struct mf_pypy_trace_frame *frame);
// For a frame in generated code. `base` is the lowest base at or above the frame's sp, or 0.
enum mf_unwind_status mf_pypy_step_trace(const struct mf_frame_step *step, uint64_t base);

// 0 if `word` is no jitframe.
static inline uint64_t mf_pypy_as_jitframe(struct mf_pypy_heap heap, uint64_t word)
{
	word = mf_pypy_follow(&heap, word);
	return mf_pypy_kind_of(&heap, word) == MF_PYPY_JITFRAME ? word : 0;
}
