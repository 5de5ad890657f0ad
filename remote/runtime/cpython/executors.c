#include "runtime/cpython/executors.h"

#include "runtime/cpython/layout.h"
#include "target/code.h"

#define ANNOUNCED_NAME "py::jit"
#define MAX_EXECUTOR_SIZE (4 * MF_MIB)

void mf_executors_init(struct mf_executors *executors, struct mf_runtime_context context, struct mf_module *module,
		       unsigned version, const struct mf_evaluator *evaluator)
{
	*executors = (struct mf_executors){ context, evaluator, .possible = version >= MF_PYTHON(3, 13) };
	if (version >= MF_PYTHON(3, 15))
		executors->entry = mf_module_symbol(module, "_PyJIT_Entry");
}

uint64_t mf_shim_start(const struct mf_executors *executors, uint64_t address)
{
	uint64_t start = executors->entry.start ? executors->entry.start : mf_page_start(address);
	return address - start < MF_MAX_SHIM_SIZE ? start : 0;
}

// An executor has pages of its own.
bool mf_is_executor_code(const struct mf_executors *executors, struct mf_snapshot *memory, uint64_t address)
{
	if (executors->entry.start) {
		const struct mf_jit_label *label = mf_code_map_find(executors->context.code_map, address).label;
		return label && label->places[0].function && mf_starts_with(label->places[0].function, ANNOUNCED_NAME);
	}
	const struct mf_mapping *mapping = mf_mappings_find(&memory->target->mappings, address);
	for (uint64_t page = mf_page_start(address);
	     mapping && !mapping->writable && page >= mapping->span.start && address - page < MAX_EXECUTOR_SIZE;
	     page -= MF_PAGE_SIZE)
		if (mf_shim_is_at(memory, page))
			return true;
	return false;
}

bool mf_returns_to_evaluator(const struct mf_executors *executors, const struct mf_frame_step *step,
			     uint64_t return_address)
{
	const struct mf_evaluator *evaluator = executors->evaluator;
	if (!evaluator->handlers)
		return mf_evaluator_find(evaluator, return_address - 1);
	const struct mf_module *module = mf_modules_find(executors->context.modules, return_address - 1);
	return module && module->file == evaluator->handlers && mf_follows_call(step->code, return_address, NULL);
}

bool mf_executors_exist(struct mf_executors *executors)
{
	struct mf_target *target = executors->context.modules->target;
	if (!executors->possible || executors->seen ||
	    executors->searched_generation == executors->context.modules->code_generation)
		return executors->seen;
	executors->searched_generation = executors->context.modules->code_generation;
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, target);
	MF_EACH(mapping, &target->mappings.list)
		if (!executors->seen && mapping->executable && !mapping->writable && !mapping->inode &&
		    !mf_modules_find(executors->context.modules, mapping->span.start))
			executors->seen = mf_is_executor_code(executors, &memory, mapping->span.start);
	mf_snapshot_free(&memory);
	return executors->seen;
}
