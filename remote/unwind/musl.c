#include "unwind/musl.h"

#include "target/code.h"
#include "unwind/epilogue.h"
#include "unwind/musl_code.h"

#define FUNCTION_REACH (16 * MF_KIB)

struct musl_rule {
	struct mf_rule rule;
	uint64_t sole_caller;
};

static bool is_musl(struct mf_walker *walker, struct mf_module *module)
{
	static const char *const names[] = { "ld-musl*", "libc.musl*", NULL };
	static const bool answers[] = { false, true };
	const bool *answer = mf_map_get(&walker->is_musl, (uintptr_t)module);
	if (answer)
		return *answer;
	bool may_be = module == mf_modules_main(walker->modules) || strcmp(module->file->name, "libc.so") == 0;
	answer = &answers[mf_matches_any(module->file->name, names) ||
			  (may_be && (mf_module_symbol(module, "_dlstart").start ||
				      mf_module_symbol(module, "__init_libc").start))];
	mf_map_put(&walker->is_musl, (uintptr_t)module, (void *)answer);
	return *answer;
}

static const struct musl_rule *rule_at(struct mf_walker *walker, const struct mf_module *module, uint64_t pc)
{
	struct musl_rule *known = mf_map_get(&walker->musl_rules, pc);
	if (known)
		return known;
	if (!(known = mf_malloc(sizeof *known)) || !mf_map_put(&walker->musl_rules, pc, known)) {
		free(known);
		return NULL;
	}
	struct mf_span code = module->mapping.span;
	struct mf_span near = { pc - MF_MIN(pc - code.start, FUNCTION_REACH), MF_MIN(code.end, pc + FUNCTION_REACH) };
	mf_rule_from_epilogue(walker->modules->target, near, pc, &known->rule);
	known->sole_caller = mf_find_sole_caller_in_musl(&walker->code, code, pc);
	return known;
}

enum mf_unwind_status mf_step_musl(struct mf_walker *walker, const struct mf_frame_step *step)
{
	uint64_t pc = step->frame->pc;
	struct mf_module *module = mf_modules_find(walker->modules, pc);
	if (!module || !is_musl(walker, module))
		return MF_UNWIND_NO_INFO;
	if (mf_returns_to_musls_clone(step->code, pc))
		return MF_UNWIND_ROOT;
	const struct musl_rule *known = rule_at(walker, module, pc);
	struct mf_registers caller = *step->registers;
	if (known && known->sole_caller)
		mf_register_set(&caller, MF_LINK_REGISTER, known->sole_caller);
	enum mf_unwind_status status = known && known->rule.kind == MF_RULE_PLAIN ?
					       mf_rule_apply_through(&known->rule, step->stack, &caller) :
					       MF_UNWIND_NO_INFO;
	if (MF_HAS_LINK_REGISTER && status == MF_UNWIND_NEEDS_REGISTER && step->frame->interrupted)
		return status;
	if (status != MF_UNWIND_OK || !mf_follows_call(step->code, caller.value[MF_PC], NULL))
		return mf_step_musl_without_return(walker->modules, step);
	*step->registers = caller;
	return MF_UNWIND_OK;
}
