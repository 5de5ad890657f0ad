#include "runtime/cpython/frames.h"

#include "runtime/cpython/cells.h"
#include "runtime/cpython/claims.h"
#include "runtime/cpython/collector.h"
#include "runtime/cpython/entry_window.h"
#include "runtime/cpython/greenlet_base.h"
#include "runtime/cpython/keys.h"
#include "runtime/cpython/locks.h"
#include "runtime/cpython/orphans.h"
#include "runtime/readable.h"

struct copy {
	struct mf_tstate_list tstates;
	MF_VEC(struct mf_chain) chains; // one for each interpreter that the thread is in
	size_t chains_used;
	bool holds_gil, runs_python, collecting;
	bool may_be_collector; // even without the GIL, which a finalizer can let go of
	uint64_t turn_key, collection_key;
};

void *mf_cpython_create_copy(void)
{
	return mf_calloc(1, sizeof(struct copy));
}

void mf_cpython_destroy_copy(void *opaque)
{
	struct copy *copy = opaque;
	MF_EACH(chain, &copy->chains)
		mf_chain_free(chain);
	mf_vec_free(&copy->chains);
	mf_vec_free(&copy->tstates.all);
	free(copy);
}

static uint64_t innermost_anchor(const struct mf_chain *chain)
{
	return chain->cframes.count ? chain->cframes.items[0] : chain->frames.items[0].anchor;
}

// A lent thread state still carries the id of the thread that made it.
static bool runs_on(const struct mf_chain *chain, const struct mf_captured_thread *thread, struct mf_snapshot *snapshot)
{
	if (!chain->frames.count)
		return false;
	const struct mf_chain_frame *oldest = &chain->frames.items[chain->frames.count - 1];
	uint64_t anchor = innermost_anchor(chain);
	return anchor ? mf_span_holds(thread->stack, anchor) : mf_stack_holds(snapshot, thread->stack, oldest->address);
}

// False if the thread state turns out to be another thread's.
static bool walk_chain(struct mf_chain *chain, struct mf_cpython *python, const struct mf_captured_thread *thread,
		       struct mf_snapshot *snapshot, const struct mf_tstate *tstate)
{
	size_t misses = snapshot->miss_count;
	mf_chain_walk(chain, python, snapshot, tstate->address, 0);
	// What the kernel has left out cannot be had by trying again, and the younger frames are true without it.
	if (snapshot->taken_at && snapshot->miss_count > misses)
		chain->gap = "older Python frames were paged out, or too many for the kernel's copy";
	bool is_own = !tstate->may_be_lent || runs_on(chain, thread, snapshot);
	if (snapshot->taken_at) {
		mf_snapshot_page_in_misses(snapshot, misses);
		mf_snapshot_forget_misses(snapshot, misses);
	}
	return is_own;
}

// 2.7 and 3.6 do not tell us of a collection, so there the native frames have to do alone.
static bool may_be_collecting(const struct mf_cpython *python, struct mf_snapshot *snapshot, uint64_t interp)
{
	return python->runtime.info.shows_collections ? mf_interp_is_collecting(&python->build, snapshot, interp) :
							!python->context.is_python_only;
}

void mf_cpython_copy(struct mf_runtime *runtime, const struct mf_captured_thread *thread, struct mf_snapshot *snapshot,
		     void *ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct copy *copy = ret;
	copy->chains_used = 0;
	copy->holds_gil = copy->runs_python = copy->collecting = copy->may_be_collector = false;
	copy->turn_key = copy->collection_key = 0;
	mf_tstates_select(&python->tstates, snapshot, thread, &copy->tstates);
	struct mf_heap heap = { &python->build.layout, snapshot, 0 };
	uint64_t last_interp = 0;
	MF_EACH(tstate, &copy->tstates.all) {
		if (copy->chains_used == copy->chains.count && !mf_vec_push(&copy->chains, (struct mf_chain){ 0 }))
			return;
		struct mf_chain *chain = &copy->chains.items[copy->chains_used];
		// Newer states come first, and a thread seldom has two in one interpreter.
		if (mf_is_orphan_by_id(heap, tstate, thread) || !walk_chain(chain, python, thread, snapshot, tstate) ||
		    (tstate->interp == last_interp && mf_is_orphan_by_stack(heap, chain, thread)))
			continue;
		last_interp = tstate->interp;
		// The evaluator makes no call between the two stores of a yield, so it is the innermost native frame.
		if (chain->gap == mf_gap_mid_yield)
			MF_EACH(frame, &chain->frames)
				frame->anchor = thread->position.registers.value[MF_SP];
		copy->chains_used++;
		copy->holds_gil |= mf_tstate_holds_gil(&python->build, snapshot, tstate);
		if (mf_tstate_runs_python(&python->build, snapshot, tstate)) {
			copy->runs_python = true;
			copy->collecting = mf_interp_is_collecting(&python->build, snapshot, tstate->interp);
		}
		copy->may_be_collector |= thread->wants_markers && may_be_collecting(python, snapshot, tstate->interp);
		if (thread->wants_causes && copy->chains_used == 1) {
			copy->turn_key = mf_turn_key(heap, tstate->address);
			copy->collection_key =
				copy->collecting ? mf_collection_key(&python->build, snapshot, tstate->interp) : 0;
		}
	}
	if (copy->may_be_collector && python->context.is_python_only)
		mf_collector_copy_stack(thread, snapshot);
}

static bool add_anchor(struct mf_anchors *anchors, uint64_t address)
{
	size_t count = anchors->addresses.count;
	return !address || (count && anchors->addresses.items[count - 1] == address) ||
	       mf_vec_push(&anchors->addresses, address);
}

void mf_cpython_list_anchors(struct mf_runtime *runtime, void *opaque, struct mf_anchors *ret)
{
	const struct mf_cpython *python = (struct mf_cpython *)runtime;
	const struct copy *copy = opaque;
	ret->parts = python->evaluator.parts.items;
	ret->part_count = python->evaluator.parts.count;
	ret->hosts = python->evaluator.handlers;
	for (size_t i = 0; i < copy->chains_used; i++) {
		const struct mf_chain *chain = &copy->chains.items[i];
		MF_EACH(cframe, &chain->cframes)
			add_anchor(ret, *cframe);
		if (python->build.layout.frame_style != MF_FRAMES_OBJECTS && chain->gap != mf_gap_mid_yield)
			MF_EACH(frame, &chain->frames)
				add_anchor(ret, frame->anchor);
	}
	if (copy->chains_used > 1)
		mf_vec_sort(&ret->addresses, mf_compare_words);
}

bool mf_cpython_starts_coroutine(struct mf_runtime *runtime, void *opaque, const struct mf_frame_step *step)
{
	const struct copy *copy = opaque;
	return mf_starts_greenlet((struct mf_cpython *)runtime, copy->chains_used ? copy->chains.items : NULL, step);
}

// An executable that exports nothing still shows its evaluator: the function whose frame owns an anchor.
static void learn_evaluator(struct mf_cpython *python, const struct mf_chain *chain,
			    const struct mf_native_stack *native)
{
	if (!chain->frames.count || chain->gap)
		return;
	uint64_t anchor = innermost_anchor(chain);
	MF_EACH(frame, &native->frames) {
		if (!mf_native_frame_owns(frame, anchor))
			continue;
		struct mf_span code =
			mf_module_function_span(python->runtime.module, mf_code_address(frame->pc, frame->interrupted));
		mf_evaluator_add(&python->evaluator, python->runtime.module, code);
		return;
	}
}

// A frame that has not reached its first traceable instruction is being set up, or is a helper of the
// interpreter's own. Python's tracebacks leave it out too.
static bool has_started(const struct mf_cpython_layout *layout, const struct mf_chain_frame *frame,
			const struct mf_code *code)
{
	return !layout->code.firsttraceable || frame->is_generator || frame->position >= code->header.first_traceable;
}

// The JIT does not move a frame's position until it has to, so a frame that the JIT runs may look unstarted. The helper
// frame under a specialised constructor stays hidden: its file name equals its function name.
static bool is_shown(const struct mf_cpython_layout *layout, const struct mf_chain_frame *frame,
		     const struct mf_code *code)
{
	return has_started(layout, frame, code) || (frame->jit_run && code->file != code->function);
}

// An executor runs the innermost frame of the evaluator call that entered the executor.
static void mark_jit_run(struct mf_chain *chain, const struct mf_native_stack *native)
{
	size_t next = 0;
	bool is_entered = false;
	MF_EACH(frame, &native->frames) {
		if (frame->code_kind == MF_CODE_COMPILED_PYTHON) {
			is_entered = true;
			continue;
		}
		if (!is_entered)
			continue;
		while (next < chain->frames.count && chain->frames.items[next].anchor < frame->sp)
			next++;
		if (next < chain->frames.count && mf_native_frame_owns(frame, chain->frames.items[next].anchor)) {
			chain->frames.items[next].jit_run = true;
			is_entered = false;
		}
	}
}

static void make_readable(struct mf_cpython *python, struct mf_snapshot *snapshot, const struct mf_code *code,
			  struct mf_python_frame *frame)
{
	struct mf_pool *strings = python->context.strings;
	const char *title = code->may_be_cell ? mf_cell_title(python, code->file) : NULL;
	frame->is_wrapper = code->import_part == MF_IMPORT_HELPER;
	if (title)
		frame->readable = mf_pool_readable(strings, frame->function, title, frame->line);
	else if (mf_import_has_name(code->import_part))
		frame->readable =
			mf_import_name((struct mf_heap){ &python->build.layout, snapshot, 0 }, strings, frame->address);
}

mf_doubts mf_cpython_name_frames(struct mf_cpython *python, const struct mf_chain *chain, struct mf_snapshot *snapshot,
				 struct mf_python_stack *ret)
{
	if (!mf_vec_reserve(&ret->frames, ret->frames.count + chain->frames.count + 1))
		return MF_DOUBT_NO_MEMORY;
	struct mf_python_frame gap = { .gap = chain->gap };
	size_t first = ret->frames.count;
	bool has_importlib = false;
	MF_EACH(frame, &chain->frames) {
		struct mf_code *code;
		enum mf_code_status status = mf_codes_get(&python->codes, snapshot, frame->code, &code);
		if (status == MF_CODE_REPLACED)
			return MF_DOUBT_PYTHON_CODE_REPLACED;
		if (status == MF_CODE_NOT_COPIED)
			return MF_DOUBT_MISSED_OBJECTS;
		gap.anchor = frame->anchor;
		if (status == MF_CODE_INVALID) {
			gap.gap = MF_GAP_BAD_FRAME;
			break;
		}
		if (!is_shown(&python->build.layout, frame, code))
			continue;
		ret->frames.items[ret->frames.count++] = (struct mf_python_frame){
			.function = code->function,
			.file = code->file,
			.line = mf_code_line(&python->codes, code, frame->position),
			.jit_run = frame->jit_run,
			// The position is stored before whatever may run Python code.
			.line_approximate = frame->jit_run && frame == chain->frames.items,
			.anchor = frame->anchor,
			.address = frame->address,
			.identity = mf_frame_identity(frame),
			.instruction = mf_mix(frame->code, (uint64_t)frame->position),
		};
		if (python->context.wants_readable_names && (code->import_part || code->may_be_cell)) {
			make_readable(python, snapshot, code, &ret->frames.items[ret->frames.count - 1]);
			has_importlib |= code->import_part != MF_NOT_IMPORTLIB;
		}
	}
	if (has_importlib)
		mf_import_name_other_runs(python->context.strings, ret->frames.items + first,
					  ret->frames.count - first);
	if (!gap.gap)
		return 0;
	ret->frames.items[ret->frames.count++] = gap;
	// A running thread's innermost frame is in memory, so a chain that breaks there has a link that is not yet set.
	bool is_relinking = gap.gap == mf_gap_mid_yield || !chain->frames.count;
	return MF_DOUBT_PYTHON_GAP | (is_relinking ? MF_DOUBT_RELINKING : 0);
}

// Interpreters can call back and forth on one thread. The sort is stable, and skips frames with no anchor.
static void interleave_by_anchor(struct mf_python_stack *stack)
{
	struct mf_python_frame *frames = stack->frames.items;
	for (size_t i = 1; i < stack->frames.count; i++) {
		struct mf_python_frame moved = frames[i];
		size_t index = i;
		for (; index > 0 && moved.anchor && frames[index - 1].anchor > moved.anchor; index--)
			frames[index] = frames[index - 1];
		frames[index] = moved;
	}
}

static const struct mf_native_frame *find_evaluator_call(const struct mf_cpython *python,
							 const struct mf_native_stack *native)
{
	MF_EACH(frame, &native->frames)
		if (mf_evaluator_find(&python->evaluator, mf_code_address(frame->pc, frame->interrupted)))
			return frame;
	return NULL;
}

// A process that is shutting down drops the thread states of threads that are still running Python.
static mf_doubts mark_lost_frames(struct mf_cpython *python, const struct mf_native_stack *native,
				  struct mf_python_stack *ret)
{
	const struct mf_native_frame *call = find_evaluator_call(python, native);
	if (!call)
		return 0;
	struct mf_python_frame gap = { .gap = "the interpreter no longer lists this thread", .anchor = call->sp };
	python->tstates.outdated = true;
	return mf_vec_push(&ret->frames, gap) ? MF_DOUBT_PYTHON_GAP : MF_DOUBT_NO_MEMORY;
}

// A thread that runs no bytecode can still have frames, which an extension has made for a profiler.
static bool is_orphan_of_c_thread(const struct mf_cpython *python, struct mf_snapshot *snapshot,
				  const struct mf_chain *chain, const struct mf_captured_thread *thread,
				  const struct mf_native_stack *native)
{
	struct mf_heap heap = { &python->build.layout, snapshot, 0 };
	return heap.layout->frame_style == MF_FRAMES_OBJECTS && native && !native->troubles &&
	       python->evaluator.parts.count && !find_evaluator_call(python, native) &&
	       mf_is_orphan_by_stack(heap, chain, thread);
}

mf_doubts mf_cpython_resolve(struct mf_runtime *runtime, const struct mf_captured_thread *thread,
			     struct mf_snapshot *snapshot, void *opaque, const struct mf_native_stack *native,
			     struct mf_python_stack *ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct copy *copy = opaque;
	ret->frames.count = 0;
	ret->holds_gil = copy->holds_gil;
	ret->runs_python = copy->runs_python;
	ret->collecting = copy->collecting;
	ret->turn_key = copy->turn_key;
	ret->collection_key = copy->collection_key;
	// The GIL's holder waits on the GIL's locks only to hand the GIL over.
	ret->waits_for_gil = (thread->wants_markers || thread->wants_causes) && !copy->holds_gil &&
			     mf_cpython_waits_for_gil(runtime, thread);
	if (native && !copy->chains_used)
		return mark_lost_frames(python, native, ret);
	mf_codes_begin_generation(&python->codes);

	mf_doubts doubts = 0;
	for (size_t i = 0; i < copy->chains_used && !(doubts & MF_UNUSABLE); i++) {
		struct mf_chain *chain = &copy->chains.items[i];
		if (is_orphan_of_c_thread(python, snapshot, chain, thread, native))
			continue;
		if (native && !python->build.evaluator.start)
			learn_evaluator(python, chain, native);
		doubts |= mf_repair_entry_window(chain, python, thread, snapshot, native);
		if (native && copy->chains_used == 1 && mf_is_between_greenlets(python, chain, snapshot, native)) {
			chain->frames.count = 0;
			chain->gap = "the thread is in the middle of a switch between greenlets";
		}
		if (native && python->build.layout.frame_style == MF_FRAMES_OBJECTS)
			mf_anchor_by_claims(chain, &python->evaluator, snapshot, native);
		if (native && python->executors.possible)
			mark_jit_run(chain, native);
		doubts |= mf_cpython_name_frames(python, chain, snapshot, ret);
	}
	if (copy->chains_used > 1)
		interleave_by_anchor(ret);
	if (!native && ret->frames.count && mf_executors_exist(&python->executors))
		ret->frames.items[0].line_approximate = true;
	if (copy->may_be_collector && !(doubts & MF_UNUSABLE))
		mf_locate_collection(python, thread, snapshot, native, ret);
	return doubts;
}
