#include "runtime/cpython/evaluator.h"

#include "target/code.h"

// Bytes that merely look like a jump hit a function once or twice, and a tail call only at its start.
#define MIN_ENTRY_POINTS 8

struct jump_targets {
	MF_VEC(uint64_t) list;
};

static void find_jumps_out(struct mf_module *module, struct mf_span part, struct jump_targets *ret)
{
	struct mf_code_copy code = mf_copy_code(module->file->target, part);
	struct mf_jump jump;
	for (size_t at = 0; mf_code_next_jump(&code, &at, &jump);)
		if (mf_span_holds(module->mapping.span, jump.target) && !mf_span_holds(part, jump.target) &&
		    !mf_vec_push(&ret->list, jump.target))
			break;
	free(code.bytes);
	mf_vec_sort(&ret->list, mf_compare_words);
}

static void keep_parts_entered_often(struct mf_evaluator *evaluator, struct mf_module *module,
				     const struct jump_targets *targets)
{
	struct mf_span part = { 0 };
	uint64_t previous = 0;
	size_t entry_points = 0;
	MF_EACH(target, &targets->list) {
		if (!mf_span_holds(part, *target)) {
			part = mf_module_function_span(module, *target);
			entry_points = 0;
		}
		if (*target != previous && ++entry_points == MIN_ENTRY_POINTS && !mf_vec_push(&evaluator->parts, part))
			return;
		previous = *target;
	}
}

void mf_evaluator_add(struct mf_evaluator *evaluator, struct mf_module *module, struct mf_span code)
{
	if (!mf_span_size(code) || mf_evaluator_find(evaluator, code.start) || !mf_vec_push(&evaluator->parts, code))
		return;
	struct jump_targets targets = { 0 };
	find_jumps_out(module, code, &targets);
	keep_parts_entered_often(evaluator, module, &targets);
	mf_vec_free(&targets.list);
}

const struct mf_span *mf_evaluator_find(const struct mf_evaluator *evaluator, uint64_t address)
{
	MF_EACH(part, &evaluator->parts)
		if (mf_span_holds(*part, address))
			return part;
	return NULL;
}
