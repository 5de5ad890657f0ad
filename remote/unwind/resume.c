#include "unwind/resume.h"

#include "target/code.h"
#include "unwind/anchors.h"
#include "unwind/body.h"
#include "unwind/calls.h"
#include "unwind/frame_pointer.h"
#include "unwind/trial.h"

// Of a function that has the evaluator's entry inlined: how much of its frame may lie on either side of the anchor, and
// how far into its code it may first take the anchor's address.
#define MAX_HOST_STACK MF_KIB
#define MAX_HOST_CODE (16 * MF_KIB)

static bool step_evaluator(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor,
			   struct mf_native_frame *frame, struct mf_registers *caller)
{
	struct mf_body body = mf_probe_body(walk->walker, anchoring->anchors.parts[0]);
	uint64_t cfa = body.rule ? mf_anchor_cfa(walk, anchoring, anchor) : 0;
	if (!cfa)
		return false;
	uint64_t base = cfa - (uint64_t)body.rule->cfa.offset;
	mf_register_set(caller, MF_SP, body.rule->cfa.base == MF_SP ? base : anchor);
	mf_register_set(caller, body.rule->cfa.base, base);
	frame->pc = body.address + 1;
	frame->sp = MF_MIN(caller->value[MF_SP], anchor);
	if (mf_rule_apply_through(body.rule, walk->stack, caller) != MF_UNWIND_OK)
		return false;
	caller->known &= body.always_saved;
	return true;
}

static bool takes_local_address(struct mf_walker *walker, struct mf_span function, uint64_t wanted_distance)
{
	uint64_t distance;
	for (size_t at = 0; mf_next_local_address(walker, function, MAX_HOST_CODE, &at, &distance);)
		if (distance == wanted_distance)
			return true;
	return false;
}

// Old return addresses that lead from one to the next end within the frame that they lie in.
static bool leads_on(const struct mf_walk *walk, const struct mf_registers *caller, uint64_t anchor)
{
	enum mf_unwind_status status = mf_try_walk(walk, caller, 0, anchor + MAX_HOST_STACK);
	return status == MF_UNWIND_OK || status == MF_UNWIND_ROOT || status == MF_UNWIND_NO_INFO;
}

// `frame` is a candidate, and may be what an earlier call left behind. A true host saves every register, as a handler
// keeps none, and has a variable just where the anchor is.
static bool step_host(struct mf_walk *walk, struct mf_module *module, uint64_t anchor,
		      const struct mf_native_frame *frame, struct mf_registers *caller)
{
	struct mf_walker *walker = walk->walker;
	const struct mf_rule *rule = mf_walker_rule(walker, frame->pc - 1);
	struct mf_registers registers = { 0 };
	mf_register_set(&registers, MF_SP, frame->sp);
	if (!mf_has_plain_frame(rule) || rule->count != MF_COUNT(rule->changed) ||
	    (rule->cfa.base != MF_SP && !mf_guess_frame_pointer(walker->modules, frame->pc - 1, rule, &walker->code,
								walk->stack, anchor, &registers)))
		return false;
	uint64_t cfa = registers.value[rule->cfa.base] + (uint64_t)rule->cfa.offset;
	if (cfa <= anchor ||
	    (anchor != frame->sp &&
	     !takes_local_address(walker, mf_module_function_span(module, frame->pc - 1), cfa - anchor)) ||
	    mf_rule_apply_through(rule, walk->stack, &registers) != MF_UNWIND_OK ||
	    !mf_follows_call(&walker->code, registers.value[MF_PC], NULL) || !leads_on(walk, &registers, anchor))
		return false;
	*caller = registers;
	return true;
}

// Whichever function holds the anchor has called a handler, and the return address lies just under its variables.
static bool step_evaluator_or_host(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor,
				   struct mf_native_frame *frame, struct mf_registers *caller)
{
	struct mf_walker *walker = walk->walker;
	bool may_be_evaluator = false;
	for (frame->sp = anchor; anchor - frame->sp < MAX_HOST_STACK &&
				 walk->stack.read(walk->stack.arg, frame->sp - MF_RETURN_SLOT_DEPTH, &frame->pc);
	     frame->sp -= MF_WORD) {
		frame->pc = mf_strip_signature(&walker->modules->target->mappings, frame->pc);
		struct mf_module *module = mf_modules_find(walker->modules, frame->pc - 1);
		if (!module || module->file != anchoring->anchors.hosts ||
		    !mf_follows_call(&walker->code, frame->pc, NULL))
			continue;
		if (step_host(walk, module, anchor, frame, caller))
			return true;
		may_be_evaluator |= mf_anchors_function_holds(&anchoring->anchors, frame->pc - 1);
	}
	return may_be_evaluator && step_evaluator(walk, anchoring, anchor, frame, caller);
}

static bool step_by_runtime(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor,
			    struct mf_native_frame *frame, struct mf_registers *caller)
{
	struct mf_frame_step step = { walk->walker->code_map, &walk->walker->code, walk->stack, frame, caller };
	frame->sp = anchor;
	return anchoring->hook.ops->step(anchoring->hook.runtime, anchoring->hook.copy, &step) == MF_UNWIND_OK;
}

bool mf_step_from_anchor(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor,
			 struct mf_native_frame *frame, struct mf_registers *caller)
{
	const struct mf_anchors *anchors = &anchoring->anchors;
	if (anchors->are_stepped_by_runtime)
		return step_by_runtime(walk, anchoring, anchor, frame, caller);
	return (anchors->hosts ? step_evaluator_or_host : step_evaluator)(walk, anchoring, anchor, frame, caller);
}
