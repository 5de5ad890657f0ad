#include "unwind/frame_chain.h"

#include "target/code.h"

uint64_t mf_stack_word_or_zero(const struct mf_frame_step *step, uint64_t address)
{
	uint64_t word;
	return step->stack.read(step->stack.arg, address, &word) ? word : 0;
}

// The JVM's interpreter saves return addresses that follow no call.
bool mf_can_return_to(const struct mf_frame_step *step, uint64_t word)
{
	const struct mf_mappings *mappings = &step->code->target->mappings;
	uint64_t address = mf_strip_signature(mappings, word);
	return mf_mappings_hold_code(mappings, address - 1) &&
	       (mf_code_map_knows(step->code_map, address - 1) || mf_follows_call(step->code, address, NULL));
}

static bool holds_return_address(const struct mf_frame_step *step, struct mf_span stack)
{
	for (uint64_t slot = stack.start; slot < stack.end; slot += MF_WORD)
		if (mf_follows_call(step->code, mf_stack_word_or_zero(step, slot), NULL))
			return true;
	return false;
}

enum mf_unwind_status mf_follow_frame_pointer(const struct mf_frame_step *step, bool has_prologue)
{
	struct mf_registers *registers = step->registers;
	if (!mf_register_known(registers, MF_FP))
		return MF_UNWIND_NEEDS_REGISTER;
	uint64_t fp = registers->value[MF_FP];
	uint64_t sp = step->frame->sp;
	bool is_main;
	struct mf_span room = mf_mappings_stack(&step->code->target->mappings, sp, &is_main);
	if (fp % MF_WORD || fp - sp > MF_MAX_FRAME_SIZE || (room.end && fp >= room.end) ||
	    !mf_can_return_to(step, mf_stack_word_or_zero(step, fp + MF_WORD)) ||
	    (!has_prologue && holds_return_address(step, (struct mf_span){ sp, fp })))
		return MF_UNWIND_NO_INFO;
	mf_register_set(registers, MF_FP, mf_stack_word_or_zero(step, fp));
	return mf_return_from(step->stack, fp + MF_WORD, MF_REGISTER_BIT(MF_FP), registers);
}
