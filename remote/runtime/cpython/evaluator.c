#include "runtime/cpython/evaluator.h"

#include "target/code.h"

#define MAX_PARTS 16
// The code for all bytecodes takes tens of kilobytes, and the entry of a tail-calling interpreter about one.
#define MAX_ENTRY_SIZE (8 * MF_KIB)

struct jump_targets {
	MF_VEC(uint64_t) list;
};

// Sorted. The caller frees the list.
static struct jump_targets find_jumps_out(struct mf_module *module, struct mf_span part)
{
	struct jump_targets targets = { 0 };
	struct mf_code_copy code = mf_copy_code(module->file->target, part);
	struct mf_jump jump;
	for (size_t at = 0; mf_code_next_true_jump(&code, &at, &jump);)
		if (!mf_span_holds(part, jump.target) && !mf_vec_push(&targets.list, jump.target))
			break;
	free(code.bytes);
	mf_vec_sort(&targets.list, mf_compare_words);
	return targets;
}

// Another function can jump only to the start.
static bool jumps_back(struct mf_module *module, struct mf_span function, struct mf_span part)
{
	struct jump_targets targets = find_jumps_out(module, function);
	bool found = false;
	MF_EACH(target, &targets.list)
		found |= *target != part.start && mf_span_holds(part, *target);
	mf_vec_free(&targets.list);
	return found;
}

static void add_parts_beside(struct mf_evaluator *evaluator, struct mf_module *module, struct mf_span part)
{
	struct jump_targets targets = find_jumps_out(module, part);
	struct mf_span function = { 0 };
	MF_EACH(target, &targets.list) {
		if (mf_span_holds(function, *target) || mf_evaluator_find(evaluator, *target))
			continue;
		function = mf_module_function_span(module, *target);
		if (evaluator->parts.count < MAX_PARTS && jumps_back(module, function, part) &&
		    !mf_vec_push(&evaluator->parts, function))
			break;
	}
	mf_vec_free(&targets.list);
}

void mf_evaluator_add(struct mf_evaluator *evaluator, struct mf_module *module, struct mf_span code)
{
	size_t next = evaluator->parts.count;
	if (!mf_span_size(code) || mf_evaluator_find(evaluator, code.start) || !mf_vec_push(&evaluator->parts, code))
		return;
	for (; next < evaluator->parts.count; next++)
		add_parts_beside(evaluator, module, evaluator->parts.items[next]);
	uint64_t size = 0;
	MF_EACH(part, &evaluator->parts)
		size += mf_span_size(*part);
	evaluator->handlers = size <= MAX_ENTRY_SIZE ? module->file : NULL;
}

const struct mf_span *mf_evaluator_find(const struct mf_evaluator *evaluator, uint64_t address)
{
	MF_EACH(part, &evaluator->parts)
		if (mf_span_holds(*part, address))
			return part;
	return NULL;
}
