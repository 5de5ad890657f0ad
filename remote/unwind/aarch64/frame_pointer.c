#include "unwind/frame_pointer.h"

#include "target/aarch64/code.h"
#include "unwind/epilogue.h"

// Clang counts the CFA from x29 even where the frame has a fixed size, which its epilogue then gives back.
static uint64_t cfa_by_epilogue(struct mf_target *target, struct mf_span function, uint64_t address, uint64_t sp)
{
	struct mf_rule rule;
	mf_rule_from_epilogue(target, function, (address + MF_INSTRUCTION_SIZE - 1) & -MF_INSTRUCTION_SIZE, &rule);
	return mf_has_plain_frame(&rule) && rule.cfa.base == MF_SP ? sp + (uint64_t)rule.cfa.offset : 0;
}

bool mf_guess_frame_pointer(struct mf_modules *modules, uint64_t address, const struct mf_rule *rule,
			    struct mf_snapshot *code, struct mf_stack_reader stack, uint64_t refuted,
			    struct mf_registers *registers)
{
	struct mf_module *module = mf_modules_find(modules, address);
	struct mf_span function = module ? mf_module_function_span(module, address) : (struct mf_span){ 0 };
	uint64_t depth = mf_has_plain_frame(rule) && rule->cfa.base == MF_FP ? mf_rule_slot_depth(rule, MF_PC) : 0;
	if (!function.start || !depth)
		return false;
	uint64_t sp = registers->value[MF_SP];
	uint64_t fixed = cfa_by_epilogue(modules->target, function, address, sp);
	uint64_t least = MF_MAX(fixed ? fixed : sp + (uint64_t)rule->cfa.offset, refuted + 1);
	// Without a size to go by, only a call of this very function will do.
	uint64_t cfa =
		mf_find_cfa(code, stack, depth, (struct mf_span){ least, fixed ? fixed : sp + MF_MAX_SEARCH_FOR_CFA },
			    fixed ? 0 : function.start);
	if (cfa)
		mf_register_set(registers, MF_FP, cfa - (uint64_t)rule->cfa.offset);
	return cfa != 0;
}
