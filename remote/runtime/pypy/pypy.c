#include "runtime/pypy/pypy.h"

#include "runtime/futex_wait.h"
#include "runtime/pypy/anchors.h"
#include "runtime/pypy/stack.h"
#include "runtime/pypy/traces.h"
#include "runtime/thread_descriptor.h"

#include <inttypes.h>

#define INLINING_NOTICE \
	"PyPy for " MF_CPU_NAME " does not record where its compiled code has inlined a call, so a stack in such " \
	"code may end at a caller of the function that runs; `pypy3 --jit inlining=0` prevents that"

static struct mf_error *attach(struct mf_runtime_context context, struct mf_module *module, struct mf_runtime **ret)
{
	bool found;
	struct mf_pypy_description description;
	struct mf_error *error = mf_pypy_describe(module, &found, &description);
	if (error || !found)
		return error;
	struct mf_pypy *pypy = mf_malloc(sizeof *pypy);
	if (!pypy) {
		mf_pypy_description_free(&description);
		return mf_error_no_memory();
	}
	*pypy = (struct mf_pypy){
		.runtime = { &mf_pypy_ops,
			     { "pypy", pypy->description.title, .version = pypy->description.version },
			     module },
		.modules = context.modules,
		.description = description,
		.codes.strings = context.strings,
	};
	mf_pypy_blocks_find_head(&pypy->blocks, &pypy->description, context.modules->target);
	mf_log(&context.modules->notices->log,
	       "PyPy: threads listed at %#" PRIx64 "; GIL at %#" PRIx64 "; map of compiled code at %#" PRIx64,
	       description.threads, description.gil, pypy->blocks.head);
	*ret = &pypy->runtime;
	return NULL;
}

static void detach(struct mf_runtime *runtime)
{
	struct mf_pypy *pypy = (struct mf_pypy *)runtime;
	mf_snapshot_free(&pypy->second_reading);
	mf_vec_free(&pypy->reads.list);
	mf_pypy_chain_free(&pypy->chain);
	mf_vec_free(&pypy->frames.list);
	mf_pypy_blocks_forget(&pypy->blocks);
	mf_pypy_codes_forget(&pypy->codes);
	mf_pypy_threads_free(&pypy->threads);
	mf_pypy_description_free(&pypy->description);
	free(pypy);
}

static void prepare(struct mf_runtime *runtime, bool threads_changed)
{
	struct mf_pypy *pypy = (struct mf_pypy *)runtime;
	if (threads_changed)
		mf_pypy_threads_list(&pypy->threads, &pypy->description, pypy->modules->target);
}

static bool list_running(struct mf_runtime *runtime, struct mf_tids *ret)
{
	struct mf_pypy *pypy = (struct mf_pypy *)runtime;
	struct mf_snapshot *memory = &pypy->second_reading;
	if (!pypy->description.gil)
		return false;
	mf_snapshot_cache_present(memory, pypy->modules->target);
	pid_t holder = mf_descriptor_tid(memory, mf_snapshot_word_or_zero(memory, pypy->description.gil));
	return !holder || mf_vec_push(&ret->list, holder);
}

static void *create_copy(void)
{
	return mf_calloc(1, sizeof(struct mf_pypy_copy));
}

static void destroy_copy(void *opaque)
{
	struct mf_pypy_copy *copy = opaque;
	mf_vec_free(&copy->entries);
	mf_vec_free(&copy->bases);
	mf_vec_free(&copy->frames);
	free(copy);
}

static void copy_frames(struct mf_runtime *runtime, const struct mf_captured_thread *thread,
			struct mf_snapshot *snapshot, void *ret)
{
	mf_pypy_read_stack((struct mf_pypy *)runtime, thread, snapshot, ret);
}

static bool needs_native_frames(const void *copy)
{
	return ((const struct mf_pypy_copy *)copy)->needs_native_frames;
}

// The helpers of compiled code are in no block, but share their mappings with the blocks.
static bool is_in_arena(struct mf_pypy *pypy, struct mf_snapshot *memory, uint64_t address)
{
	struct mf_target *target = memory->target;
	if (pypy->arena_generation == pypy->modules->code_generation && mf_span_holds(pypy->arena, address))
		return true;
	const struct mf_mapping *mapping = mf_mappings_find(&target->mappings, address);
	struct mf_pypy_heap heap = { .description = &pypy->description, .memory = memory };
	mf_pypy_blocks_find_head(&pypy->blocks, &pypy->description, target);
	if (!mapping || !mf_pypy_blocks_start_in(&pypy->blocks, &heap, mapping->span))
		return false;
	pypy->arena = mapping->span;
	pypy->arena_generation = pypy->modules->code_generation;
	return true;
}

static enum mf_unwind_status step(struct mf_runtime *runtime, void *opaque, const struct mf_frame_step *step)
{
	const struct mf_pypy_copy *copy = opaque;
	uint64_t sp = step->frame->sp;
	size_t rank = mf_span_rank(copy->bases.items, copy->bases.count, MF_WORD, sp - 1);
	uint64_t base = rank < copy->bases.count ? copy->bases.items[rank] : 0;
	if (base != sp && !is_in_arena((struct mf_pypy *)runtime, step->code, step->frame->pc))
		return MF_UNWIND_NO_INFO;
	enum mf_unwind_status status = mf_pypy_step_trace(step, base);
	if (status == MF_UNWIND_OK)
		step->frame->code_kind = MF_CODE_COMPILED_PYTHON;
	return status;
}

static void list_anchors(struct mf_runtime *runtime, void *opaque, struct mf_anchors *ret)
{
	const struct mf_pypy_copy *copy = opaque;
	ret->are_stepped_by_runtime = true;
	MF_EACH(base, &copy->bases)
		if (!mf_vec_push(&ret->addresses, *base))
			return;
}

// The GIL's two locks are the only static locks that a thread waits for.
static bool is_gil(const struct mf_pypy *pypy, const struct mf_futex_wait *wait)
{
	return mf_span_holds(pypy->description.bss, wait->address);
}

static mf_doubts resolve(struct mf_runtime *runtime, const struct mf_captured_thread *thread,
			 struct mf_snapshot *snapshot, void *opaque, const struct mf_native_stack *native,
			 struct mf_python_stack *ret)
{
	struct mf_pypy *pypy = (struct mf_pypy *)runtime;
	const struct mf_pypy_copy *copy = opaque;
	ret->frames.count = 0;
	ret->holds_gil = copy->holds_gil;
	ret->runs_python = copy->runs_python;
	struct mf_futex_wait wait;
	ret->waits_for_gil = (thread->wants_markers || thread->wants_causes) && !copy->holds_gil &&
			     mf_read_futex_wait(snapshot->target, &thread->position, thread->inner_tid, &wait) &&
			     is_gil(pypy, &wait);
	if (copy->needs_blocks)
		mf_pypy_blocks_find_head(&pypy->blocks, &pypy->description, pypy->modules->target);
	if (copy->needs_blocks && pypy->blocks.head)
		return MF_DOUBT_JIT_MAP_FOUND_LATE;
	if (copy->doubts & MF_UNUSABLE)
		return copy->doubts;
	if (copy->may_lack_inlined_calls && !pypy->has_told_of_inlining) {
		mf_notice(pypy->modules->notices, INLINING_NOTICE);
		pypy->has_told_of_inlining = true;
	}
	if (!mf_pypy_anchor_frames(copy, native, ret))
		return MF_DOUBT_NO_MEMORY;
	// Outside a system call, registers may hold a trace's values, or the only pointer to the innermost entry.
	const struct mf_position *position = &thread->position;
	if (copy->entries.count && position->registers.known != MF_ALL_REGISTERS &&
	    (position->syscall == MF_NO_SYSCALL || copy->doubts & MF_DOUBT_PYTHON_GAP))
		return copy->doubts | MF_DOUBT_NEEDS_REGISTERS;
	return copy->doubts;
}

static enum mf_role role(struct mf_runtime *runtime, struct mf_module *module, uint64_t address)
{
	struct mf_pypy *pypy = (struct mf_pypy *)runtime;
	if (module->file == runtime->module->file)
		return mf_file_find_function(module->file, address - module->bias) ? MF_ROLE_WORK : MF_ROLE_OPAQUE;
	bool is_launcher = module == mf_modules_main(pypy->modules) && mf_starts_with(module->file->name, "pypy");
	return is_launcher ? MF_ROLE_PLUMBING : MF_ROLE_FOREIGN;
}

static bool identify_lock(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_futex_wait *wait,
			  struct mf_lock *ret)
{
	const struct mf_pypy_description *description = &((struct mf_pypy *)runtime)->description;
	*ret = (struct mf_lock){ MF_WAIT_GIL, description->gil, .owner = description->gil };
	return is_gil((struct mf_pypy *)runtime, wait);
}

static uint64_t lock_owner(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_lock *lock)
{
	return mf_snapshot_word_or_zero(memory, lock->owner);
}

const struct mf_runtime_ops mf_pypy_ops = {
	.attach = attach,
	.detach = detach,
	.prepare = prepare,
	.list_running = list_running,
	.create_copy = create_copy,
	.destroy_copy = destroy_copy,
	.copy = copy_frames,
	.needs_native_frames = needs_native_frames,
	.hooks = { .step = step, .list_anchors = list_anchors },
	.resolve = resolve,
	.role = role,
	.identify_lock = identify_lock,
	.lock_owner = lock_owner,
	.start_symbol = "pypy_main_startup",
};
