#include "runtime/cpython/evaluator.h"

#define JUMP 0xe9
#define TWO_BYTE_OPCODE 0x0f
#define CONDITIONAL_JUMP 0x80
#define CONDITION_BITS 0x0f
#define MAX_PART_SIZE (4 * MF_MIB)
// Bytes that merely look like a jump hit a function once or twice, and a tail call only at its start.
#define MIN_ENTRY_POINTS 8

struct jump_targets {
	MF_VEC(uint64_t) list;
};

static int compare_addresses(const void *a, const void *b)
{
	return MF_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void find_jumps_out(const unsigned char *code, struct mf_span part, struct mf_span text,
			   struct jump_targets *ret)
{
	for (size_t at = 1; at + 1 + sizeof(int32_t) <= mf_span_size(part); at++) {
		if (code[at] != JUMP &&
		    !(code[at - 1] == TWO_BYTE_OPCODE && (code[at] & ~CONDITION_BITS) == CONDITIONAL_JUMP))
			continue;
		uint64_t target =
			part.start + at + 1 + sizeof(int32_t) + (uint64_t)(int64_t)mf_load_int32(code + at + 1);
		if (mf_span_holds(text, target) && !mf_span_holds(part, target) && !mf_vec_push(&ret->list, target))
			break;
	}
	mf_vec_sort(&ret->list, compare_addresses);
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
	size_t size = mf_span_size(code);
	if (!size || size > MAX_PART_SIZE || mf_evaluator_find(evaluator, code.start) ||
	    !mf_vec_push(&evaluator->parts, code))
		return;
	unsigned char *bytes = malloc(size);
	struct jump_targets targets = { 0 };
	if (bytes && mf_target_read(module->file->target, code.start, bytes, size))
		find_jumps_out(bytes, code, module->mapping.span, &targets);
	keep_parts_entered_often(evaluator, module, &targets);
	mf_vec_free(&targets.list);
	free(bytes);
}

const struct mf_span *mf_evaluator_find(const struct mf_evaluator *evaluator, uint64_t address)
{
	MF_EACH(part, &evaluator->parts)
		if (mf_span_holds(*part, address))
			return part;
	return NULL;
}
