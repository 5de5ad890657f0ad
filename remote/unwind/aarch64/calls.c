#include "unwind/calls.h"

#include "target/aarch64/code.h"
#include "unwind/aarch64/prologue.h"

bool mf_may_jump_to(struct mf_walker *walker, struct mf_span forwarder, struct mf_span function)
{
	struct mf_code_copy code = mf_copy_code(walker->modules->target, forwarder);
	bool found = false;
	for (uint64_t at = code.span.start; !found && at < code.span.end; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded jump = mf_decode_in_copy(&code, at);
		uint64_t target = (uint64_t)jump.value;
		if (jump.operation == MF_OP_JUMP_REGISTER)
			found = mf_span_size(forwarder) <= MF_MAX_FORWARDER_SIZE;
		else if ((jump.operation == MF_OP_JUMP || jump.operation == MF_OP_BRANCH) &&
			 !mf_span_holds(forwarder, target))
			found = mf_span_holds(function, target) || mf_skip_plt(&walker->code, target) == function.start;
	}
	free(code.bytes);
	return found;
}

bool mf_next_local_address(struct mf_walker *walker, struct mf_span function, size_t length, size_t *at,
			   uint64_t *distance)
{
	struct mf_prologue prologue = { 0 };
	for (size_t offset = 0; offset < MF_MIN(mf_span_size(function), length); offset += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_at(&walker->code, function.start + offset);
		mf_follow_prologue(&prologue, &next);
		int64_t depth = next.base == MF_SP ? prologue.sp : next.base == MF_FP ? prologue.fp : 0;
		// CPython 3.14 also works out an address far below its frame, to check the room on the stack.
		bool is_in_frame = depth - next.value <= prologue.sp || prologue.is_inexact;
		if (offset >= *at && next.operation == MF_OP_ADD && next.first < MF_FP && depth > 0 &&
		    depth > next.value && is_in_frame) {
			*at = offset + MF_INSTRUCTION_SIZE;
			*distance = (uint64_t)(depth - next.value);
			return true;
		}
	}
	return false;
}
