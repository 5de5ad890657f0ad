#include "runtime/cpython/entry_window.h"

#include "target/code.h"

static bool some_register_holds(const struct mf_registers *registers, uint64_t value)
{
	for (unsigned number = 0; number < MF_GENERAL_REGISTERS; number++)
		if (mf_register_known(registers, number) && registers->value[number] == value)
			return true;
	return false;
}

// The _PyCFrame of the next older call, which sits at the same place in its native frame. 0 if not known.
static uint64_t find_older_cframe(const struct mf_chain *chain, const struct mf_cpython *python,
				  const struct mf_native_stack *native, uint64_t cframe)
{
	uint64_t distance = native->frames.items[0].cfa - cframe;
	for (size_t i = 1; i < native->frames.count; i++) {
		const struct mf_native_frame *frame = &native->frames.items[i];
		// A resumed frame was found through the very chain that is in doubt.
		if (frame->resumed)
			return 0;
		if (mf_evaluator_find(&python->evaluator, mf_code_address(frame->pc, frame->interrupted)))
			return frame->cfa ? frame->cfa - distance : 0;
	}
	// A greenlet has a first _PyCFrame of its own, which is not in a call of the evaluator.
	return native->end == MF_UNWIND_ROOT && !native->is_coroutine ?
		       chain->tstate + python->build.layout.tstate.root_cframe :
		       0;
}

static bool is_filled_in(const struct mf_chain *chain, struct mf_heap heap, const struct mf_registers *registers,
			 uint64_t cframe)
{
	const struct mf_cpython_layout *layout = heap.layout;
	const struct mf_chain_frame *frames = chain->frames.items;
	if (chain->gap || !chain->frames.count || frames[0].anchor - registers->value[MF_SP] > MF_MAX_EVALUATOR_FRAME)
		return false;
	size_t own = 1;
	while (own < chain->frames.count && frames[own].anchor == frames[0].anchor)
		own++;
	// An earlier call may have left one Python frame behind, but only the present frame is also in a register.
	if (own == 1 && !some_register_holds(registers, frames[0].address))
		return false;

	uint64_t older = mf_heap_word(heap, cframe + layout->cframe.previous);
	uint64_t oldest_own = layout->frame_style == MF_FRAMES_SHIMS ? frames[0].anchor : frames[own - 1].address;
	uint64_t expected;
	return (layout->frame_style == MF_FRAMES_SHIMS || frames[0].anchor == cframe) && older != cframe &&
	       mf_snapshot_word(heap.memory, older + layout->cframe.current_frame, &expected) &&
	       mf_heap_word(heap, oldest_own + layout->frame.previous) == expected;
}

static void give_up(struct mf_chain *chain)
{
	chain->frames.count = 0;
	chain->gap = "the interpreter is in the middle of starting a call";
}

// From 3.13, a compiler may make a frame current before it fills in the shim under that frame. The link to the callers
// is then still in a register.
static mf_doubts repair_unfilled_shim(struct mf_chain *chain, struct mf_cpython *python,
				      const struct mf_registers *registers, struct mf_snapshot *snapshot)
{
	if (!MF_PUBLISHES_FRAMES_EARLY || !chain->frames.count)
		return 0;
	const struct mf_cpython_layout *layout = &python->build.layout;
	struct mf_heap heap = { layout, snapshot, 0 };
	uint64_t shim = mf_heap_word(heap, chain->frames.items[0].address + layout->frame.previous);
	uint64_t caller;
	if (shim - registers->value[MF_SP] > MF_MAX_EVALUATOR_FRAME)
		return 0;
	if (registers->known != MF_ALL_REGISTERS) {
		give_up(chain);
		return MF_DOUBT_NEEDS_REGISTERS;
	}
	if (!mf_is_about_to_store(snapshot->target, registers, shim + layout->frame.previous, &caller))
		return 0;
	size_t misses_before = snapshot->miss_count;
	chain->frames.count = 0;
	chain->gap = NULL;
	if (caller)
		mf_chain_walk(chain, python, snapshot, chain->tstate, caller);
	return snapshot->miss_count > misses_before ? MF_DOUBT_MISSED_OBJECTS : 0;
}

mf_doubts mf_repair_entry_window(struct mf_chain *chain, struct mf_cpython *python,
				 const struct mf_captured_thread *thread, struct mf_snapshot *snapshot,
				 const struct mf_native_stack *native)
{
	const struct mf_cpython_layout *layout = &python->build.layout;
	const struct mf_registers *registers = &thread->position.registers;
	struct mf_heap heap = { layout, snapshot, 0 };
	const struct mf_span *part = mf_evaluator_find(&python->evaluator, registers->value[MF_PC]);
	if (layout->frame_style == MF_FRAMES_OBJECTS || !part ||
	    registers->value[MF_PC] - part->start >= MF_MAX_PROLOGUE_LENGTH)
		return 0;
	if (!layout->tstate.cframe)
		return repair_unfilled_shim(chain, python, registers, snapshot);
	uint64_t cframe = mf_heap_word(heap, chain->tstate + layout->tstate.cframe);
	bool unwound = native && native->frames.count && native->frames.items[0].cfa;
	if (unwound ? !mf_native_frame_owns(&native->frames.items[0], cframe) :
		      cframe - registers->value[MF_SP] > MF_MAX_EVALUATOR_FRAME)
		return 0;

	size_t misses_before = snapshot->miss_count;
	uint64_t older = unwound ? find_older_cframe(chain, python, native, cframe) : 0;
	if (is_filled_in(chain, heap, registers, cframe) &&
	    (!older || mf_heap_word(heap, cframe + layout->cframe.previous) == older))
		return 0;

	if (older) {
		// Misses of the checks above do not count; misses of this walk do.
		mf_snapshot_forget_misses(snapshot, misses_before);
		mf_chain_walk(chain, python, snapshot, chain->tstate, older);
		if (snapshot->miss_count > misses_before)
			return MF_DOUBT_MISSED_OBJECTS;
	} else {
		give_up(chain);
	}
	if (registers->known != MF_ALL_REGISTERS)
		return MF_DOUBT_NEEDS_REGISTERS;
	return native ? 0 : MF_DOUBT_NEEDS_UNWINDING;
}
