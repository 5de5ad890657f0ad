// segment.h: steps from frame to frame, for as long as each one's caller can be found.
#pragma once

#include "unwind/walker.h"

struct mf_walk {
	struct mf_walker *walker;
	struct mf_guide guide;
	unsigned flags;
	struct mf_snapshot *snapshot; // NULL on the direct path through ptrace
	struct mf_stack_reader stack;

	// The next frame.
	struct mf_registers registers;
	bool interrupted, guessed;

	unsigned stack_changes;
	uint64_t last_cfa;    // the segment ends with the frame whose CFA reaches this
	uint64_t refuted_cfa; // the last guess of a frame pointer that led nowhere
	size_t guessed_at;    // the index of the first frame that rests on such a guess; 0 if none does
};

// Appends frames. Gives MF_UNWIND_OK only on reaching `last_cfa`.
enum mf_unwind_status mf_walk_segment(struct mf_walk *walk, struct mf_native_stack *stack);
// For code in a module. NULL when memory runs out.
const struct mf_rule *mf_walker_rule(struct mf_walker *walker, uint64_t address);
