// claims.h: anchors the frames of 3.10 and older, which have nothing of their own on the C stack.
//
// A call of the evaluator always holds its frame's address, in a callee-saved register or a stack slot. A call often
// holds older frames too, but seldom younger frames. So the calls choose oldest first, and each claims the oldest frame
// that it holds and that is younger than the last frame claimed.
#pragma once

#include "runtime/cpython/chain.h"

void mf_anchor_by_claims(struct mf_chain *chain, const struct mf_evaluator *evaluator, struct mf_snapshot *snapshot,
			 const struct mf_native_stack *native);
// Whether `value` is a word of `span`, which lies on a stack.
bool mf_stack_holds(struct mf_snapshot *snapshot, struct mf_span span, uint64_t value);
// Whether the native frame has `value` in a callee-saved register or a stack slot.
bool mf_call_holds(const struct mf_native_frame *call, struct mf_snapshot *snapshot, uint64_t value);
