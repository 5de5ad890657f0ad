#include "unwind/gap_frames.h"

#include "target/code.h"
#include "unwind/anchors.h"
#include "unwind/calls.h"
#include "unwind/frame_chain.h"
#include "unwind/trial.h"

#define MAX_SEARCHED_STACK (256 * MF_KIB)
#define MAX_TRIALS 32

static struct mf_span function_at(struct mf_walker *walker, uint64_t address)
{
	struct mf_module *module = mf_modules_find(walker->modules, address);
	if (module)
		return mf_module_function_span(module, address);
	const struct mf_jit_code *code = mf_code_map_find(walker->code_map, address).code;
	return code ? code->span : (struct mf_span){ 0 };
}

static struct mf_span function_of(struct mf_walker *walker, const struct mf_native_frame *frame)
{
	return function_at(walker, mf_code_address(frame->pc, frame->interrupted));
}

// In a library, the gap may hold several functions without unwind information, and calls through pointers count.
static bool may_call_lost_frame(struct mf_walker *walker, uint64_t return_address, const struct mf_native_frame *lost)
{
	uint64_t callee;
	if (!mf_follows_call(&walker->code, return_address, &callee))
		return false;
	struct mf_module *module = mf_modules_find(walker->modules, lost->pc);
	if (!module)
		return mf_span_holds(function_of(walker, lost), callee);
	if (!callee)
		return mf_modules_find(walker->modules, mf_strip_signature(&walker->modules->target->mappings,
									   return_address)) == module;
	return mf_modules_find(walker->modules, callee) == module &&
	       function_at(walker, callee).start == function_of(walker, lost).start;
}

static bool has_sound_calls(struct mf_walker *walker, const struct mf_native_stack *trial)
{
	const struct mf_native_frame *frames = trial->frames.items;
	for (size_t i = 1; i < trial->frames.count; i++) {
		struct mf_span callee = function_of(walker, &frames[i - 1]);
		if (frames[i - 1].signal || (callee.start && !mf_call_may_lead_to(walker, frames[i].pc, callee)))
			return false;
	}
	return true;
}

static bool try_caller(const struct mf_walk *walk, struct mf_registers caller, const struct mf_native_frame *resumed)
{
	uint64_t cfa = resumed->cfa;
	struct mf_walker *walker = walk->walker;
	if (!mf_settle_stack_pointer(walker, &caller) || mf_try_walk(walk, &caller, MF_WALK_GUESS, cfa) != MF_UNWIND_OK)
		return false;
	const struct mf_native_frame *last = &walker->trial.frames.items[walker->trial.frames.count - 1];
	return last->cfa == cfa && (mf_anchoring_of_code(walk, last->pc - 1) || last->pc == resumed->pc) &&
	       has_sound_calls(walker, &walker->trial);
}

// The lost code may have left the frame pointer alone. If not, the trial walk will not arrive.
static struct mf_registers caller_at(const struct mf_native_frame *lost, uint64_t pc, struct mf_span frames)
{
	struct mf_registers caller = { 0 };
	mf_register_set(&caller, MF_PC, pc);
	mf_register_set(&caller, MF_SP, frames.start);
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++)
		if (mf_callee_saved[i] == MF_FP && mf_span_holds(frames, lost->saved[i]))
			mf_register_set(&caller, MF_FP, lost->saved[i]);
	return caller;
}

// Code that calls nothing need not save its return address. The walk still has the registers of the lost frame, unless
// it has withdrawn a guess.
static bool try_link_register(const struct mf_walk *walk, const struct mf_native_frame *lost,
			      const struct mf_native_frame *resumed)
{
	if (!MF_HAS_LINK_REGISTER)
		return false;
	const struct mf_registers *registers = &walk->registers;
	uint64_t link = registers->value[MF_LINK_REGISTER];
	return mf_register_known(registers, MF_LINK_REGISTER) && registers->value[MF_PC] == lost->pc &&
	       may_call_lost_frame(walk->walker, link, lost) &&
	       try_caller(walk, caller_at(lost, link, (struct mf_span){ lost->sp, resumed->cfa }), resumed);
}

static bool try_slot(const struct mf_walk *walk, const struct mf_native_frame *lost, uint64_t slot, uint64_t word,
		     const struct mf_native_frame *resumed)
{
	struct mf_registers caller = caller_at(lost, word, (struct mf_span){ slot + MF_WORD, resumed->cfa });
	if (try_caller(walk, caller, resumed))
		return true;
	// A link register is mostly saved in a pair with the frame pointer.
	uint64_t fp;
	if (!MF_HAS_LINK_REGISTER || !walk->stack.read(walk->stack.arg, slot - MF_WORD, &fp))
		return false;
	mf_register_set(&caller, MF_FP, fp);
	return try_caller(walk, caller, resumed);
}

static bool search(const struct mf_walk *walk, const struct mf_native_frame *lost, uint64_t anchor,
		   const struct mf_native_frame *resumed)
{
	int trials = 0;
	uint64_t word;
	uint64_t start = MF_MAX(lost->sp, lost->cfa) & ~(MF_WORD - 1);
	if (anchor - start > MAX_SEARCHED_STACK)
		return false;
	if (try_link_register(walk, lost, resumed))
		return true;
	for (uint64_t slot = start; slot < anchor && trials < MAX_TRIALS; slot += MF_WORD) {
		if (!walk->stack.read(walk->stack.arg, slot, &word) || !may_call_lost_frame(walk->walker, word, lost))
			continue;
		if (try_slot(walk, lost, slot, word, resumed))
			return true;
		trials++;
	}
	return false;
}

void mf_guess_gap_frames(const struct mf_walk *walk, struct mf_native_stack *stack, uint64_t anchor,
			 const struct mf_native_frame *resumed)
{
	// A word that the search lacks is no reason for another attempt.
	size_t misses_before = walk->snapshot ? walk->snapshot->miss_count : 0;
	bool found = search(walk, &stack->frames.items[stack->frames.count - 1], anchor, resumed);
	if (walk->snapshot)
		mf_snapshot_forget_misses(walk->snapshot, misses_before);
	const struct mf_native_stack *trial = &walk->walker->trial;
	// What an earlier callee of the true caller left behind passes every check. So of the frames that may be the
	// lost frame's caller, only the oldest is sure to be there.
	size_t first = found ? trial->frames.count - 1 : 0;
	while (first > 0 && !may_call_lost_frame(walk->walker, trial->frames.items[first].pc,
						 &stack->frames.items[stack->frames.count - 1]))
		first--;
	for (size_t i = first; found && i + 1 < trial->frames.count; i++) {
		trial->frames.items[i].guessed = true;
		found = mf_vec_push(&stack->frames, trial->frames.items[i]);
	}
}
