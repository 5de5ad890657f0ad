#include "runtime/cpython/cpython.h"

#include "runtime/cpython/cells.h"
#include "runtime/cpython/collector.h"
#include "runtime/cpython/control.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/greenlet_base.h"
#include "runtime/cpython/inspect.h"
#include "runtime/cpython/locks.h"
#include "runtime/cpython/plan.h"
#include "runtime/cpython/roles.h"
#include "runtime/cpython/script.h"

#include <inttypes.h>

static struct mf_error *attach(struct mf_runtime_context context, struct mf_module *module, struct mf_runtime **ret)
{
	bool found;
	struct mf_cpython_build build;
	struct mf_error *error = mf_cpython_locate(context.modules, module, &found, &build);
	if (error || !found)
		return error;
	struct mf_cpython *python = mf_malloc(sizeof *python);
	if (!python)
		return mf_error_no_memory();
	*python = (struct mf_cpython){
		.runtime = { &mf_cpython_ops,
			     { "cpython", "CPython", python->build.version,
			       .shows_collections =
				       build.layout.interp.gc_collecting || build.layout.runtime.gc_collecting },
			     module },
		.context = context,
		.modules = context.modules,
		.build = build,
		.tstates = { .build = &python->build, .outdated = true },
		.codes = { .layout = &python->build.layout, .strings = context.strings },
	};
	mf_evaluator_add(&python->evaluator, module, build.evaluator);
	mf_executors_init(&python->executors, context, module, build.layout.version, &python->evaluator);
	mf_log(&context.modules->notices->log,
	       "CPython %s%s: interpreters listed at %#" PRIx64 "; evaluator at %#" PRIx64 ", in %zu parts",
	       build.version, build.layout.free_threaded ? ", free-threaded" : "", build.interpreters,
	       build.evaluator.start, python->evaluator.parts.count);
	if (build.is_candidate)
		mf_notice(context.modules->notices,
			  "CPython %s is a release candidate, and is read as if it were the final release",
			  build.version);
	*ret = &python->runtime;
	return NULL;
}

static void detach(struct mf_runtime *runtime)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	mf_thread_names_forget(&python->names);
	mf_cpython_forget_tasks(python);
	mf_codes_free(&python->codes);
	mf_cells_free(&python->cells);
	mf_collector_free(&python->collector);
	mf_tstates_free(&python->tstates);
	mf_vec_free(&python->evaluator.parts);
	free(python);
}

static void prepare(struct mf_runtime *runtime, bool threads_changed)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	// A new thread often gets both the descriptor and the thread state of a thread that just ended.
	python->tstates.outdated |= threads_changed;
	python->looked_this_round = false;
	// Otherwise the list would first be read during the stop. That read can block for as long as the target is in a
	// system call, and the sample would then miss that call.
	if (python->tstates.outdated)
		mf_cpython_look(python);
}

static bool list_running(struct mf_runtime *runtime, struct mf_tids *ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	mf_cpython_look(python);
	MF_EACH(tstate, &python->tstates.known.all) {
		if (!mf_tstate_runs_python(&python->build, &python->tstates.present, tstate))
			continue;
		if (tstate->may_be_lent || tstate->had_no_frames || !mf_vec_push(&ret->list, tstate->tid))
			return false;
	}
	return true;
}

static char *thread_name(struct mf_runtime *runtime, pid_t inner_tid)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_heap heap = { &python->build.layout, &python->tstates.present, 0 };
	char *name = NULL;
	mf_cpython_look(python);
	// Oldest first: a subinterpreter calls whichever thread entered it "MainThread".
	for (size_t i = python->tstates.known.all.count; i-- > 0 && !name;)
		if (python->tstates.known.all.items[i].tid == inner_tid)
			name = mf_thread_names_get(&python->names, heap, &python->tstates.known.all.items[i]);
	return name;
}

static bool is_collecting(struct mf_runtime *runtime, struct mf_snapshot *memory)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	MF_EACH(head, &python->tstates.heads)
		if (mf_interp_is_collecting(&python->build, memory, head->interp))
			return true;
	return false;
}

static enum mf_unwind_status step(struct mf_runtime *runtime, void *copy, const struct mf_frame_step *step)
{
	return mf_executors_step(&((struct mf_cpython *)runtime)->executors, step);
}

static struct mf_span coroutine_code(struct mf_runtime *runtime)
{
	return mf_greenlet_code((struct mf_cpython *)runtime);
}

const struct mf_runtime_ops mf_cpython_ops = {
	.section = MF_CPYTHON_SECTION,
	.attach = attach,
	.detach = detach,
	.prepare = prepare,
	.list_running = list_running,
	.create_copy = mf_cpython_create_copy,
	.destroy_copy = mf_cpython_destroy_copy,
	.copy = mf_cpython_copy,
	.write_plan = mf_cpython_write_plan,
	.hooks = { .step = step,
		   .list_anchors = mf_cpython_list_anchors,
		   .coroutine_code = coroutine_code,
		   .starts_coroutine = mf_cpython_starts_coroutine },
	.resolve = mf_cpython_resolve,
	.role = mf_cpython_role,
	.name_native = mf_cpython_name_native,
	.origin = mf_cpython_origin,
	.can_call = mf_cpython_can_call,
	.thread_name = thread_name,
	.script_directory = mf_cpython_script_directory,
	.read_source = mf_cpython_read_cell,
	.identify_lock = mf_cpython_identify_lock,
	.lock_owner = mf_cpython_lock_owner,
	.is_collecting = is_collecting,
	.inspect = &mf_cpython_inspect_ops,
	.control = &mf_cpython_control_ops,
	.start_symbol = MF_CPYTHON_RUNS_CODE,
};
