#include "runtime/cpython/claims.h"

// throw() links each generator of a yield-from chain without a call of the evaluator.
#define MAX_UNCLAIMED_IN_A_ROW 256
#define MAX_SEARCHED_STACK (64 * MF_KIB)

bool mf_stack_holds(struct mf_snapshot *snapshot, struct mf_span span, uint64_t value)
{
	uint64_t word;
	for (uint64_t slot = span.start; slot < span.end && slot - span.start < MAX_SEARCHED_STACK; slot += MF_WORD)
		if (mf_snapshot_stack_word(snapshot, slot, &word) && word == value)
			return true;
	return false;
}

bool mf_call_holds(const struct mf_native_frame *call, struct mf_snapshot *snapshot, uint64_t value)
{
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++)
		if (call->saved[i] == value)
			return true;
	return mf_stack_holds(snapshot, (struct mf_span){ call->sp, call->cfa }, value);
}

// On 3.10 the _PyCFrames say which native frames are calls of the evaluator, whatever the compiler did with the code.
static bool is_evaluator_call(const struct mf_chain *chain, const struct mf_evaluator *evaluator,
			      const struct mf_native_frame *frame)
{
	if (!frame->cfa)
		return false;
	size_t low = 0;
	for (size_t high = chain->cframes.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (chain->cframes.items[middle] < frame->sp)
			low = middle + 1;
		else
			high = middle;
	}
	return (low < chain->cframes.count && mf_native_frame_owns(frame, chain->cframes.items[low])) ||
	       mf_evaluator_find(evaluator, mf_code_address(frame->pc, frame->interrupted));
}

// Frames [0, *unclaimed) are still to be had. The frames that the call passes over get the same anchor as
// the frame that it claims.
static bool claim(struct mf_chain *chain, const struct mf_native_frame *call, struct mf_snapshot *snapshot,
		  size_t *unclaimed)
{
	for (size_t passed = 0; passed < *unclaimed && passed < MAX_UNCLAIMED_IN_A_ROW; passed++) {
		size_t index = *unclaimed - 1 - passed;
		if (!mf_call_holds(call, snapshot, chain->frames.items[index].address))
			continue;
		while (*unclaimed > index)
			chain->frames.items[--*unclaimed].anchor = call->sp;
		return true;
	}
	// A resumed call's registers are lost, but the call was found by a _PyCFrame, and so is running a frame.
	if (call->resumed)
		chain->frames.items[--*unclaimed].anchor = call->sp;
	return call->resumed;
}

void mf_anchor_by_claims(struct mf_chain *chain, const struct mf_evaluator *evaluator, struct mf_snapshot *snapshot,
			 const struct mf_native_stack *native)
{
	size_t unclaimed = chain->frames.count;
	if (!unclaimed)
		return;
	// Where the native stack is cut short, the older Python frames lie beyond its end.
	if (native->end != MF_UNWIND_ROOT) {
		size_t calls = 0;
		MF_EACH(frame, &native->frames)
			calls += is_evaluator_call(chain, evaluator, frame);
		unclaimed = MF_MIN(unclaimed, calls);
	}

	uint64_t last_claim = 0;
	uint64_t spare_call = 0; // the first call after the last claim; without a claim, the innermost call
	bool has_older_calls = native->end != MF_UNWIND_ROOT;
	for (size_t i = native->frames.count; i-- > 0 && unclaimed;) {
		const struct mf_native_frame *call = &native->frames.items[i];
		if (!is_evaluator_call(chain, evaluator, call))
			continue;
		if (claim(chain, call, snapshot, &unclaimed)) {
			last_claim = call->sp;
			spare_call = 0;
		} else if (!spare_call || !last_claim) {
			has_older_calls |= !last_claim;
			spare_call = call->sp;
		}
	}
	// The innermost call may keep its frame in a register that we do not know.
	while (unclaimed)
		chain->frames.items[--unclaimed].anchor = spare_call ? spare_call : last_claim;

	// A generator that C code drives has no Python callers to lose.
	if (chain->gap == mf_gap_callers_unlinked && !has_older_calls)
		chain->gap = NULL;
}
