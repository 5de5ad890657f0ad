#include "runtime/cpython/function_parts.h"

#include "target/code.h"

#define MAX_PARTS 16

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

static void add_parts_beside(mf_function_parts *parts, struct mf_module *module, struct mf_span part)
{
	struct jump_targets targets = find_jumps_out(module, part);
	struct mf_span function = { 0 };
	MF_EACH(target, &targets.list) {
		if (mf_span_holds(function, *target) || mf_function_parts_find(parts, *target))
			continue;
		function = mf_module_function_span(module, *target);
		if (parts->count < MAX_PARTS && jumps_back(module, function, part) && !mf_vec_push(parts, function))
			break;
	}
	mf_vec_free(&targets.list);
}

void mf_function_parts_add(mf_function_parts *parts, struct mf_module *module, struct mf_span code)
{
	size_t next = parts->count;
	if (!mf_span_size(code) || mf_function_parts_find(parts, code.start) || !mf_vec_push(parts, code))
		return;
	for (; next < parts->count; next++)
		add_parts_beside(parts, module, parts->items[next]);
}

const struct mf_span *mf_function_parts_find(const mf_function_parts *parts, uint64_t address)
{
	MF_EACH(part, parts)
		if (mf_span_holds(*part, address))
			return part;
	return NULL;
}
