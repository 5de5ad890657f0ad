#include "unwind/calls.h"

#include "target/aarch64/code.h"

// Only a small function is believed to do no more than jump on.
#define MAX_FORWARDER_SIZE (16 * MF_KIB)

static bool may_jump_to(struct mf_walker *walker, struct mf_span forwarder, struct mf_span function)
{
	struct mf_code_copy code = mf_copy_code(walker->modules->target, forwarder);
	bool found = false;
	for (uint64_t at = code.span.start; !found && at < code.span.end; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded jump = mf_decode_in_copy(&code, at);
		uint64_t target = (uint64_t)jump.value;
		if (jump.operation == MF_OP_JUMP_REGISTER)
			found = mf_span_size(forwarder) <= MAX_FORWARDER_SIZE;
		else if ((jump.operation == MF_OP_JUMP || jump.operation == MF_OP_BRANCH) &&
			 !mf_span_holds(forwarder, target))
			found = mf_span_holds(function, target) || mf_skip_plt(&walker->code, target) == function.start;
	}
	free(code.bytes);
	return found;
}

bool mf_call_may_lead_to(struct mf_walker *walker, uint64_t return_address, struct mf_span function)
{
	uint64_t callee;
	if (!mf_follows_call(&walker->code, return_address, &callee))
		return false;
	if (!callee || mf_span_holds(function, callee))
		return true;
	struct mf_module *module = mf_modules_find(walker->modules, callee);
	return module && may_jump_to(walker, mf_module_function_span(module, callee), function);
}

// How far below the CFA the two registers point, once the prologue has set them.
struct depths {
	int64_t sp, fp;
};

// An early return may stand before the end of the prologue, so what gives stack back does not count.
static void follow_prologue(const struct mf_decoded *at, struct depths *depths)
{
	bool is_from_sp = at->operation == MF_OP_ADD && at->base == MF_SP;
	if (at->base == MF_SP && at->writeback < 0)
		depths->sp -= at->writeback;
	else if (is_from_sp && at->first == MF_SP && at->value < 0)
		depths->sp -= at->value;
	else if (is_from_sp && at->first == MF_FP && !depths->fp)
		depths->fp = depths->sp - at->value;
}

bool mf_next_local_address(struct mf_walker *walker, struct mf_span function, size_t length, size_t *at,
			   uint64_t *distance)
{
	struct depths depths = { 0 };
	for (size_t offset = 0; offset < MF_MIN(mf_span_size(function), length); offset += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_at(&walker->code, function.start + offset);
		follow_prologue(&next, &depths);
		int64_t depth = next.base == MF_SP ? depths.sp : next.base == MF_FP ? depths.fp : 0;
		if (offset >= *at && next.operation == MF_OP_ADD && next.first < MF_FP && depth > 0 &&
		    depth > next.value) {
			*at = offset + MF_INSTRUCTION_SIZE;
			*distance = (uint64_t)(depth - next.value);
			return true;
		}
	}
	return false;
}
