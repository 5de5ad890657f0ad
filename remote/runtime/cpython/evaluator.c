#include "runtime/cpython/evaluator.h"

// The code for all bytecodes takes tens of kilobytes, and the entry of a tail-calling interpreter about one.
#define MAX_ENTRY_SIZE (8 * MF_KIB)

void mf_evaluator_add(struct mf_evaluator *evaluator, struct mf_module *module, struct mf_span code)
{
	mf_function_parts_add(&evaluator->parts, module, code);
	uint64_t size = 0;
	MF_EACH(part, &evaluator->parts)
		size += mf_span_size(*part);
	evaluator->handlers = size && size <= MAX_ENTRY_SIZE ? module->file : NULL;
}

const struct mf_span *mf_evaluator_find(const struct mf_evaluator *evaluator, uint64_t address)
{
	return mf_function_parts_find(&evaluator->parts, address);
}
