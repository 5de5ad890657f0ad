// x29 points to a frame record: the caller's x29, then the return address. A record may lie anywhere in its frame, so
// it does not give the caller's sp. The caller's own record and rule do, or else the callee's prologue.
#include "unwind/frame_chain.h"

#include "target/aarch64/code.h"
#include "unwind/aarch64/prologue.h"
#include "unwind/epilogue.h"

// Gives the offset just after the instruction that points x29 at the frame record; 0 if there is none.
static uint32_t find_prologue_end(struct mf_snapshot *code, struct mf_span function, struct mf_prologue *ret)
{
	*ret = (struct mf_prologue){ 0 };
	for (uint32_t offset = 0; offset < MF_MIN(mf_span_size(function), MF_MAX_PROLOGUE_SEARCH);) {
		struct mf_decoded next = mf_decode_at(code, function.start + offset);
		mf_follow_prologue(ret, &next);
		offset += MF_INSTRUCTION_SIZE;
		if (ret->fp)
			return offset;
	}
	return 0;
}

static bool counts_from_sp(const struct mf_rule *rule)
{
	return mf_has_plain_frame(rule) && rule->cfa.base == MF_SP;
}

bool mf_settle_stack_pointer(struct mf_walker *walker, struct mf_registers *caller)
{
	uint64_t address = mf_strip_signature(&walker->modules->target->mappings, caller->value[MF_PC]) - 1;
	const struct mf_rule *rule = mf_walker_rule(walker, address);
	if (!counts_from_sp(rule))
		return true;
	struct mf_span function = mf_module_function_span(mf_modules_find(walker->modules, address), address);
	struct mf_prologue prologue;
	uint64_t depth = mf_rule_slot_depth(rule, MF_FP);
	uint64_t sp = caller->value[MF_FP] + depth - (uint64_t)rule->cfa.offset;
	if (!depth || !mf_register_known(caller, MF_FP) || sp - caller->value[MF_SP] > MF_MAX_FRAME_SIZE ||
	    !find_prologue_end(&walker->code, function, &prologue))
		return false;
	caller->value[MF_SP] = sp;
	return true;
}

static enum mf_unwind_status follow_record(struct mf_walker *walker, const struct mf_frame_step *step,
					   uint32_t record_depth, bool has_prologue)
{
	struct mf_registers caller = *step->registers;
	struct mf_frame_step trial = *step;
	trial.registers = &caller;
	enum mf_unwind_status status = mf_follow_frame_pointer(&trial, has_prologue);
	if (status != MF_UNWIND_OK)
		return status;
	uint64_t address = mf_strip_signature(&step->code->target->mappings, caller.value[MF_PC]) - 1;
	uint64_t cfa = step->registers->value[MF_FP] + record_depth;
	// A range may hold many routines, as the JVM's interpreter does, and then the prologue may be another's.
	bool passes_next_record = caller.value[MF_FP] >= caller.value[MF_SP] && caller.value[MF_FP] < cfa;
	bool is_settled = mf_settle_stack_pointer(walker, &caller);
	if (has_prologue && record_depth && !passes_next_record &&
	    !(is_settled && counts_from_sp(mf_walker_rule(walker, address))))
		caller.value[MF_SP] = cfa;
	else if (!is_settled)
		return MF_UNWIND_NO_INFO;
	*step->registers = caller;
	return MF_UNWIND_OK;
}

static enum mf_unwind_status follow_code(const struct mf_frame_step *step, struct mf_span code)
{
	struct mf_rule rule;
	struct mf_registers caller = *step->registers;
	mf_rule_from_epilogue(step->code->target, code, step->frame->pc, &rule);
	enum mf_unwind_status status =
		rule.kind == MF_RULE_PLAIN ? mf_rule_apply_through(&rule, step->stack, &caller) : MF_UNWIND_NO_INFO;
	if (status == MF_UNWIND_OK && !mf_can_return_to(step, caller.value[MF_PC]))
		return MF_UNWIND_NO_INFO;
	if (status == MF_UNWIND_OK)
		*step->registers = caller;
	return status;
}

enum mf_unwind_status mf_step_by_frame_pointer(struct mf_walker *walker, const struct mf_frame_step *step,
					       struct mf_jit_code *code, bool *guessed)
{
	const struct mf_native_frame *frame = step->frame;
	if (!code->prologue_is_known) {
		struct mf_prologue prologue;
		code->prologue_end = find_prologue_end(step->code, code->span, &prologue);
		code->frame_pointer_depth =
			prologue.is_inexact || prologue.fp > (int64_t)MF_MAX_FRAME_SIZE ? 0 : (uint32_t)prologue.fp;
		code->prologue_is_known = true;
	}
	bool has_prologue = code->prologue_end && frame->pc - code->span.start >= code->prologue_end;
	*guessed = false;
	if (!frame->interrupted)
		return follow_record(walker, step, code->frame_pointer_depth, has_prologue);
	// An interrupted frame may have no record yet, or no longer. Only the way to its return shows that.
	enum mf_unwind_status status = follow_code(step, code->span);
	if (status != MF_UNWIND_NO_INFO || !has_prologue)
		return status;
	*guessed = true;
	return follow_record(walker, step, code->frame_pointer_depth, has_prologue);
}
