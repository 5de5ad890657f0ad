// x29 points to a frame record: the caller's x29, then the return address. A record may lie anywhere in its frame, so
// it does not give the caller's sp. The caller's own record and rule do.
#include "unwind/frame_chain.h"

#include "target/aarch64/code.h"
#include "unwind/epilogue.h"

#define RECORD_SIZE (2 * MF_WORD)
#define MAX_PROLOGUE_SEARCH (256 * MF_KIB)
#define MAX_FRAME_SIZE MF_MIB

// The offset just after the first instruction that points x29 into the stack; 0 if there is none.
static uint32_t find_prologue_end(struct mf_target *target, struct mf_span function)
{
	function.end = function.start + MF_MIN(mf_span_size(function), MAX_PROLOGUE_SEARCH);
	struct mf_code_copy code = mf_copy_code(target, function);
	uint64_t end = 0;
	for (uint64_t at = code.span.start; !end && at < code.span.end; at += MF_INSTRUCTION_SIZE) {
		struct mf_decoded next = mf_decode_in_copy(&code, at);
		if (next.operation == MF_OP_ADD && next.first == MF_FP && next.base == MF_SP)
			end = at + MF_INSTRUCTION_SIZE - function.start;
	}
	free(code.bytes);
	return (uint32_t)end;
}

// `caller` has its pc, its x29 and the least that its sp can be. False if it needs the true sp, and we cannot tell it.
static bool settle_stack_pointer(struct mf_walker *walker, struct mf_registers *caller)
{
	uint64_t address = caller->value[MF_PC] - 1;
	const struct mf_rule *rule = mf_walker_rule(walker, address);
	if (!mf_has_plain_frame(rule) || rule->cfa.base != MF_SP)
		return true;
	struct mf_span function = mf_module_function_span(mf_modules_find(walker->modules, address), address);
	uint64_t depth = mf_rule_slot_depth(rule, MF_FP);
	uint64_t sp = caller->value[MF_FP] + depth - (uint64_t)rule->cfa.offset;
	if (!depth || sp - caller->value[MF_SP] > MAX_FRAME_SIZE ||
	    !find_prologue_end(walker->modules->target, function))
		return false;
	caller->value[MF_SP] = sp;
	return true;
}

enum mf_unwind_status mf_return_through_slot(struct mf_walker *walker, struct mf_stack_reader stack, uint64_t slot,
					     struct mf_registers *registers)
{
	struct mf_registers caller = { 0 };
	uint64_t fp;
	if (!stack.read(stack.arg, slot - MF_WORD, &fp) || mf_return_from(stack, slot, 0, &caller) != MF_UNWIND_OK)
		return MF_UNWIND_UNREADABLE;
	mf_register_set(&caller, MF_FP, fp);
	caller.value[MF_PC] = mf_strip_signature(&walker->modules->target->mappings, caller.value[MF_PC]);
	if (!settle_stack_pointer(walker, &caller))
		return MF_UNWIND_NO_INFO;
	*registers = caller;
	return MF_UNWIND_OK;
}

static uint64_t stack_word(const struct mf_frame_step *step, uint64_t address)
{
	uint64_t word;
	return step->stack.read(step->stack.arg, address, &word) ? word : 0;
}

// The JVM's interpreter saves return addresses that follow no call.
static bool can_return_to(const struct mf_frame_step *step, uint64_t word)
{
	const struct mf_mappings *mappings = &step->code->target->mappings;
	uint64_t address = mf_strip_signature(mappings, word);
	return mf_mappings_hold_code(mappings, address - 1) &&
	       (mf_code_map_knows(step->code_map, address - 1) || mf_follows_call(step->code, address, NULL));
}

static bool holds_return_address(const struct mf_frame_step *step, struct mf_span stack)
{
	for (uint64_t slot = stack.start; slot < stack.end; slot += MF_WORD)
		if (mf_follows_call(step->code, stack_word(step, slot), NULL))
			return true;
	return false;
}

static enum mf_unwind_status follow_record(struct mf_walker *walker, const struct mf_frame_step *step,
					   bool has_prologue)
{
	if (!mf_register_known(step->registers, MF_FP))
		return MF_UNWIND_NEEDS_REGISTER;
	uint64_t fp = step->registers->value[MF_FP];
	uint64_t sp = step->frame->sp;
	bool is_main;
	struct mf_span room = mf_mappings_stack(&step->code->target->mappings, sp, &is_main);
	if (fp % MF_WORD || fp - sp > MAX_FRAME_SIZE || (room.end && fp >= room.end) ||
	    !can_return_to(step, stack_word(step, fp + MF_WORD)) ||
	    (!has_prologue && holds_return_address(step, (struct mf_span){ sp, fp })))
		return MF_UNWIND_NO_INFO;
	return mf_return_through_slot(walker, step->stack, fp + MF_WORD, step->registers);
}

static enum mf_unwind_status follow_code(const struct mf_frame_step *step, struct mf_span code)
{
	struct mf_rule rule;
	struct mf_registers caller = *step->registers;
	mf_rule_from_epilogue(step->code->target, code, step->frame->pc, &rule);
	enum mf_unwind_status status =
		rule.kind == MF_RULE_PLAIN ? mf_rule_apply_through(&rule, step->stack, &caller) : MF_UNWIND_NO_INFO;
	if (status == MF_UNWIND_OK && !can_return_to(step, caller.value[MF_PC]))
		return MF_UNWIND_NO_INFO;
	if (status == MF_UNWIND_OK)
		*step->registers = caller;
	return status;
}

enum mf_unwind_status mf_step_by_frame_pointer(struct mf_walker *walker, const struct mf_frame_step *step,
					       struct mf_jit_code *code, bool *guessed)
{
	const struct mf_native_frame *frame = step->frame;
	if (!code->prologue_is_known)
		code->prologue_end = find_prologue_end(step->code->target, code->span);
	code->prologue_is_known = true;
	bool has_prologue = code->prologue_end && frame->pc - code->span.start >= code->prologue_end;
	*guessed = false;
	// An interrupted frame may have no record yet, or no longer. Only the way to its return shows that.
	enum mf_unwind_status status =
		frame->interrupted || !has_prologue ? follow_code(step, code->span) : MF_UNWIND_NO_INFO;
	if (status != MF_UNWIND_NO_INFO || (frame->interrupted && !has_prologue))
		return status;
	*guessed = frame->interrupted;
	return follow_record(walker, step, has_prologue);
}
