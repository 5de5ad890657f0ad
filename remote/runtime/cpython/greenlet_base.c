#include "runtime/cpython/greenlet_base.h"

#include "runtime/cpython/claims.h"
#include "target/code.h"

// Older releases of gevent have modules of the same names.
static bool is_extension(const struct mf_file *file)
{
	static const char *const paths[] = { "*/greenlet/_greenlet.*", "*/greenlet.*.so", "*/greenlet.so", NULL };
	return (mf_starts_with(file->name, "_greenlet.") || mf_starts_with(file->name, "greenlet.")) &&
	       mf_matches_any(file->path, paths) && !strstr(file->path, "/gevent/greenlet.");
}

struct mf_span mf_greenlet_code(struct mf_cpython *python)
{
	struct mf_greenlet_base *base = &python->greenlet_base;
	if (base->code_generation != python->modules->code_generation) {
		struct mf_module *extension = NULL;
		MF_EACH(mapped, &python->modules->mapped)
			if (!extension && is_extension(mapped->module->file))
				extension = mapped->module;
		if (extension != base->extension)
			*base = (struct mf_greenlet_base){
				.extension = extension,
				.call = mf_module_symbol(python->runtime.module, "PyObject_Call").start,
				.old_call =
					mf_module_symbol(python->runtime.module, "PyEval_CallObjectWithKeywords").start,
			};
		base->code_generation = python->modules->code_generation;
	}
	return base->extension ? base->extension->mapping.span : (struct mf_span){ 0 };
}

static bool calls_python(struct mf_cpython *python, struct mf_snapshot *code, uint64_t return_address)
{
	uint64_t callee;
	return mf_follows_call(code, return_address, &callee) && callee &&
	       (callee == python->greenlet_base.call || callee == python->greenlet_base.old_call);
}

static void search_function(struct mf_cpython *python, struct mf_snapshot *code, uint64_t address)
{
	struct mf_greenlet_base *base = &python->greenlet_base;
	struct mf_span function = mf_module_function_span(base->extension, address);
	struct mf_code_copy copy = mf_copy_code(code->target, function);
	uint64_t return_address;
	for (size_t at = 0; !base->return_address && mf_code_next_call(&copy, &at, &return_address);) {
		if (calls_python(python, code, return_address)) {
			base->starter = function;
			base->return_address = return_address;
		}
	}
	free(copy.bytes);
}

bool mf_starts_greenlet(struct mf_cpython *python, const struct mf_chain *chain, const struct mf_frame_step *step)
{
	const struct mf_greenlet_base *base = &python->greenlet_base;
	const struct mf_native_frame *frame = step->frame;
	uint64_t address = mf_code_address(frame->pc, frame->interrupted);
	if (!base->return_address)
		search_function(python, step->code, address);
	if (!mf_span_holds(base->starter, address))
		return false;
	if (frame->pc == base->return_address || !chain || !chain->frames.count)
		return true;
	// Like fork, the starter may also return in the greenlet that called it, whose Python frames then lie beyond
	// it.
	uint64_t oldest_anchor = chain->frames.items[chain->frames.count - 1].anchor;
	return oldest_anchor && oldest_anchor < frame->sp;
}

static bool runs_innermost_frame(const struct mf_cpython *python, const struct mf_chain *chain,
				 struct mf_snapshot *snapshot, const struct mf_native_frame *call)
{
	const struct mf_chain_frame *frame = &chain->frames.items[0];
	return python->build.layout.frame_style == MF_FRAMES_OBJECTS ? mf_call_holds(call, snapshot, frame->address) :
								       mf_native_frame_owns(call, frame->anchor);
}

bool mf_is_between_greenlets(struct mf_cpython *python, const struct mf_chain *chain, struct mf_snapshot *snapshot,
			     const struct mf_native_stack *native)
{
	struct mf_span code = mf_greenlet_code(python);
	if (!code.end)
		return false;
	bool is_in_switch = false;
	bool has_evaluator_call = false;
	MF_EACH(frame, &native->frames) {
		uint64_t address = mf_code_address(frame->pc, frame->interrupted);
		if (chain->frames.count && !chain->gap && runs_innermost_frame(python, chain, snapshot, frame) &&
		    (python->evaluator.handlers || mf_evaluator_find(&python->evaluator, address)))
			return false;
		has_evaluator_call = mf_evaluator_find(&python->evaluator, address);
		if (has_evaluator_call)
			break;
		is_in_switch |= frame->cfa && mf_span_holds(code, address);
	}
	if (!chain->frames.count && !chain->gap)
		return is_in_switch && has_evaluator_call;
	// A stack that is half restored looks damaged. Any other trouble only keeps us from finding the evaluator's
	// call.
	return is_in_switch && (chain->gap || !native->troubles || mf_had_trouble(native, MF_UNWIND_NOT_CODE));
}
