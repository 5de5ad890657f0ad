#include "unwind/repairs.h"

#include "unwind/aarch64/shapes.h"
#include "unwind/epilogue.h"

// Whether the straight run of instructions around `pc` has made a frame before it, or leaves the function after it.
static bool is_outside_body(const struct mf_code_excerpt *code, struct mf_span function, uint64_t pc)
{
	struct mf_code_copy own = mf_excerpt_from(code, function.start);
	struct mf_decoded at;
	for (uint64_t before = pc; mf_step_back_in_run(&own, &before, &at);)
		if (at.base == MF_SP && (at.writeback < 0 || (at.first == MF_SP && at.value < 0)))
			return true;
	while (!mf_changes_flow((at = mf_decode_in_excerpt(code, pc)).operation))
		pc += MF_INSTRUCTION_SIZE;
	return at.operation == MF_OP_RETURN || at.operation == MF_OP_JUMP_REGISTER ||
	       (at.operation == MF_OP_JUMP && !mf_span_holds(function, (uint64_t)at.value));
}

// Whether the straight run of instructions before `pc` has loaded the caller's x29, and left the sp as it was.
static bool is_amid_epilogue(const struct mf_code_excerpt *code, struct mf_span function, uint64_t pc)
{
	struct mf_code_copy own = mf_excerpt_from(code, function.start);
	for (struct mf_decoded at; mf_step_back_in_run(&own, &pc, &at);)
		if (at.operation == MF_OP_LOAD && mf_writes_register(&at, MF_FP))
			return !at.writeback;
	return false;
}

static bool leads_to_return(struct mf_target *target, struct mf_span function, uint64_t pc)
{
	struct mf_rule rule;
	mf_rule_from_epilogue(target, function, pc, &rule);
	return rule.kind == MF_RULE_PLAIN;
}

// Before Linux 5.8 the vDSO's return from a signal had an entry, which skips the interrupted function. clone's entry is
// true only of the parent, and that of libffi's call only at the call. LLVM before 15 describes a frame once, as it is
// between the prologue and the epilogue. GCC goes on counting from x29 until the last step of an epilogue, even where a
// stack protector makes it restore that register early.
bool mf_distrusts_fde(struct mf_target *target, struct mf_span function, uint64_t address, struct mf_fde_traits traits)
{
	struct mf_snapshot memory = { 0 };
	struct mf_code_excerpt around;
	struct mf_code_excerpt entry;
	// A caller's address lies inside its call.
	if (traits.is_signal_frame || address % MF_INSTRUCTION_SIZE)
		return traits.is_signal_frame;
	mf_snapshot_cache_present(&memory, target);
	mf_code_excerpt_read(&around, &memory, address);
	mf_code_excerpt_read(&entry, &memory, function.start);
	mf_snapshot_free(&memory);
	bool is_undescribed = (traits.cfa_changes == 1 && is_outside_body(&around, function, address)) ||
			      (traits.counts_from_fp && is_amid_epilogue(&around, function, address));
	return mf_is_after_clone(&around, address) || mf_is_libffi_call(&entry, function.start) ||
	       (is_undescribed && leads_to_return(target, function, address));
}

void mf_repair_interrupted_step(const struct mf_registers *callee, struct mf_step *step)
{
}
