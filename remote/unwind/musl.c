#include "unwind/musl.h"

#include "target/code.h"
#include "unwind/epilogue.h"
#include "unwind/stubs.h"

#define FUNCTION_REACH (16 * MF_KIB)
#define MAX_FIRST_FRAME_WORDS 8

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

static const struct mf_rule *rule_at(struct mf_walker *walker, const struct mf_module *module, uint64_t pc)
{
	struct mf_rule *rule = mf_map_get(&walker->musl_rules, pc);
	if (rule)
		return rule;
	if (!(rule = mf_malloc(sizeof *rule)) || !mf_map_put(&walker->musl_rules, pc, rule)) {
		free(rule);
		return NULL;
	}
	struct mf_span code = module->mapping.span;
	struct mf_span near = { pc - MF_MIN(pc - code.start, FUNCTION_REACH), MF_MIN(code.end, pc + FUNCTION_REACH) };
	mf_rule_from_epilogue(walker->modules->target, near, pc, rule);
	return rule;
}

static bool returns_to_clone(struct mf_snapshot *code, uint64_t address)
{
	struct mf_code_excerpt excerpt;
	mf_code_excerpt_read(&excerpt, code, address);
	return mf_code_matches(&excerpt, address - mf_pattern_length(mf_musl_clone_call), mf_musl_clone_call);
}

// The functions that call main, or a thread's start routine, never return, so they have no epilogue to follow. But
// little lies between their frames and the outermost frame.
static bool step_to_start(struct mf_modules *modules, const struct mf_frame_step *step)
{
	for (uint64_t slot = step->frame->sp; slot < step->frame->sp + MAX_FIRST_FRAME_WORDS * MF_WORD;
	     slot += MF_WORD) {
		uint64_t word;
		if (step->stack.read(step->stack.arg, slot, &word) && mf_follows_call(step->code, word, NULL) &&
		    (mf_modules_is_entry_code(modules, word - 1) || returns_to_clone(step->code, word)))
			return mf_return_from(step->stack, slot, 0, step->registers) == MF_UNWIND_OK;
	}
	return false;
}

enum mf_unwind_status mf_step_musl(struct mf_walker *walker, const struct mf_frame_step *step)
{
	uint64_t pc = step->frame->pc;
	struct mf_module *module = mf_modules_find(walker->modules, pc);
	if (!module || !is_musl(walker, module))
		return MF_UNWIND_NO_INFO;
	if (returns_to_clone(step->code, pc))
		return MF_UNWIND_ROOT;
	const struct mf_rule *rule = rule_at(walker, module, pc);
	struct mf_registers caller = *step->registers;
	if (!rule || rule->kind != MF_RULE_PLAIN || mf_rule_apply_through(rule, step->stack, &caller) != MF_UNWIND_OK ||
	    !mf_follows_call(step->code, caller.value[MF_PC], NULL))
		return step_to_start(walker->modules, step) ? MF_UNWIND_OK : MF_UNWIND_NO_INFO;
	*step->registers = caller;
	return MF_UNWIND_OK;
}
