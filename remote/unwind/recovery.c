#include "unwind/recovery.h"

#include "unwind/anchors.h"
#include "unwind/gap_frames.h"

// An anchor may be of no use, like the anchor that greenlet keeps in a frame of its own.
#define MAX_ANCHORS_TRIED 4
#define BODY_PROBES 8

// Comparing addresses works only within one stack, and a signal handler may run on another stack.
static bool is_passed(const struct mf_walk *walk, const struct mf_native_stack *stack, uint64_t anchor)
{
	const struct mf_native_frame *last = &stack->frames.items[stack->frames.count - 1];
	bool is_main;
	struct mf_span room = mf_mappings_stack(&walk->walker->modules->target->mappings, anchor, &is_main);
	if (!room.end || mf_span_holds(room, last->sp))
		return anchor < MF_MAX(last->sp, last->cfa);
	MF_EACH(frame, &stack->frames)
		if (mf_native_frame_owns(frame, anchor))
			return true;
	return false;
}

// Any instruction between the prologue and an epilogue has the rule that we need.
static const struct mf_rule *find_body_rule(struct mf_walker *walker, uint64_t *address)
{
	struct mf_span function = walker->anchors.parts[0];
	for (uint64_t probe = 1; probe < BODY_PROBES; probe++) {
		*address = function.start + mf_span_size(function) * probe / BODY_PROBES;
		const struct mf_rule *rule = mf_walker_rule(walker, *address);
		if (rule && rule->kind == MF_RULE_PLAIN && rule->count == MF_COUNT(rule->changed) &&
		    rule->cfa.recipe == MF_RECIPE_ADD)
			return rule;
	}
	return NULL;
}

// These two give the anchor's frame and its caller's registers.

static bool step_evaluator(struct mf_walk *walk, uint64_t anchor, struct mf_native_frame *frame,
			   struct mf_registers *caller)
{
	uint64_t body;
	const struct mf_rule *rule = find_body_rule(walk->walker, &body);
	uint64_t cfa = rule ? mf_anchor_cfa(walk, anchor) : 0;
	if (!cfa)
		return false;
	uint64_t base = cfa - (uint64_t)rule->cfa.offset;
	mf_register_set(caller, MF_SP, rule->cfa.base == MF_SP ? base : anchor);
	mf_register_set(caller, rule->cfa.base, base);
	frame->pc = body + 1;
	frame->sp = MF_MIN(caller->value[MF_SP], anchor);
	return mf_rule_apply_through(rule, walk->stack, caller) == MF_UNWIND_OK;
}

static bool step_by_runtime(struct mf_walk *walk, uint64_t anchor, struct mf_native_frame *frame,
			    struct mf_registers *caller)
{
	struct mf_frame_step step = { walk->walker->code_map, &walk->walker->code, walk->stack, frame, caller };
	frame->sp = anchor;
	return walk->hooks.ops->step(walk->hooks.runtime, walk->hooks.copy, &step) == MF_UNWIND_OK;
}

static bool resume_at(struct mf_walk *walk, struct mf_native_stack *stack, uint64_t anchor)
{
	bool by_runtime = walk->walker->anchors.are_stepped_by_runtime;
	struct mf_native_frame frame = { .resumed = true };
	struct mf_registers caller = { 0 };
	if (!(by_runtime ? step_by_runtime : step_evaluator)(walk, anchor, &frame, &caller))
		return false;
	frame.cfa = caller.value[MF_SP];

	size_t lost = stack->frames.count - 1;
	if (!by_runtime)
		mf_guess_gap_frames(walk, stack, anchor, frame.cfa);
	if (!mf_vec_push(&stack->frames, frame)) {
		stack->frames.count = lost + 1;
		return false;
	}
	stack->frames.items[lost].gap_after = (uint8_t)stack->end;
	walk->registers = caller;
	walk->interrupted = walk->guessed = false;
	walk->refuted_cfa = walk->guessed_at = 0;
	return true;
}

bool mf_recover(struct mf_walk *walk, struct mf_native_stack *stack, size_t *next_anchor)
{
	if (!stack->frames.count || stack->end == MF_UNWIND_TOO_DEEP || stack->end == MF_UNWIND_NO_MEMORY)
		return false;
	const struct mf_anchors *anchors = mf_walk_anchors(walk);
	for (int tried = 0; tried < MAX_ANCHORS_TRIED && *next_anchor < anchors->addresses.count;) {
		uint64_t anchor = anchors->addresses.items[(*next_anchor)++];
		if (is_passed(walk, stack, anchor))
			continue;
		if (resume_at(walk, stack, anchor))
			return true;
		tried++;
	}
	return false;
}
