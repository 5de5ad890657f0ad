#include "unwind/anchors.h"

#include "target/code.h"
#include "unwind/body.h"
#include "unwind/calls.h"

#define EVALUATOR_START MF_KIB

const struct mf_anchors *mf_walk_anchors(const struct mf_walk *walk)
{
	struct mf_anchors *anchors = &walk->walker->anchors;
	if (walk->walker->has_anchors)
		return anchors;
	walk->walker->has_anchors = true;
	*anchors = (struct mf_anchors){ .addresses = anchors->addresses };
	anchors->addresses.count = 0;
	if (walk->hooks.ops)
		walk->hooks.ops->list_anchors(walk->hooks.runtime, walk->hooks.copy, anchors);
	if (!anchors->part_count && !anchors->are_stepped_by_runtime)
		anchors->addresses.count = 0;
	return anchors;
}

void mf_learn_anchor_distance(struct mf_walk *walk, const struct mf_native_stack *stack)
{
	const struct mf_anchors *anchors = mf_walk_anchors(walk);
	// While the evaluator is the innermost frame, its list of anchors may be half made.
	if (!anchors->addresses.count || anchors->are_stepped_by_runtime ||
	    mf_anchors_function_holds(anchors, stack->frames.items[0].pc))
		return;
	uint64_t anchor = anchors->addresses.items[anchors->addresses.count - 1];
	MF_EACH(frame, &stack->frames)
		if (mf_native_frame_owns(frame, anchor) && mf_anchors_function_holds(anchors, frame->pc))
			walk->walker->anchor_distance = frame->cfa - anchor;
}

// 0 if it is not known.
static uint64_t return_slot_depth(struct mf_walker *walker)
{
	if (!MF_HAS_LINK_REGISTER)
		return MF_RETURN_SLOT_DEPTH;
	const struct mf_rule *rule = mf_probe_body(walker, walker->anchors.parts[0]).rule;
	return rule ? mf_rule_slot_depth(rule, MF_PC) : 0;
}

static bool has_return_address(struct mf_walk *walk, uint64_t slot)
{
	uint64_t word;
	return walk->stack.read(walk->stack.arg, slot, &word) && mf_follows_call(&walk->walker->code, word, NULL);
}

// A link register may be saved at the bottom of the frame, where too short a distance ends among the frame records of
// younger calls. The frame pointer in those points to no older frame.
static bool is_of_younger_call(struct mf_walk *walk, uint64_t slot, uint64_t cfa)
{
	uint64_t fp;
	return MF_HAS_LINK_REGISTER && (!walk->stack.read(walk->stack.arg, slot - MF_WORD, &fp) ||
					(fp < cfa && cfa - fp < MF_MAX_EVALUATOR_FRAME));
}

// With no whole stack to learn the distance from, the evaluator's code tells: as it starts, it takes the address of the
// anchor, and of few other locals. We choose the shortest distance that ends at a return address. Too short a distance
// ends among the evaluator's variables, and too long a distance may end at an older frame.
uint64_t mf_anchor_cfa(struct mf_walk *walk, uint64_t anchor)
{
	struct mf_walker *walker = walk->walker;
	uint64_t depth = return_slot_depth(walker);
	if (!depth)
		return 0;
	if (walker->anchor_distance) {
		uint64_t cfa = anchor + walker->anchor_distance;
		return has_return_address(walk, cfa - depth) ? cfa : 0;
	}
	uint64_t nearest = 0;
	uint64_t distance;
	for (size_t at = 0; mf_next_local_address(walker, walker->anchors.parts[0], EVALUATOR_START, &at, &distance);) {
		uint64_t cfa = anchor + distance;
		if ((!nearest || cfa < nearest) && has_return_address(walk, cfa - depth) &&
		    !is_of_younger_call(walk, cfa - depth, cfa))
			nearest = cfa;
	}
	return nearest;
}

bool mf_find_evaluator_frame_pointer(struct mf_walk *walk, const struct mf_native_frame *frame)
{
	const struct mf_anchors *anchors = mf_walk_anchors(walk);
	const struct mf_rule *rule = mf_walker_rule(walk->walker, frame->pc - 1);
	if (!mf_anchors_function_holds(anchors, frame->pc - 1) || !mf_has_plain_frame(rule))
		return false;
	MF_EACH(anchor, &anchors->addresses) {
		if (*anchor - frame->sp > MF_MAX_EVALUATOR_FRAME)
			continue;
		uint64_t cfa = mf_anchor_cfa(walk, *anchor);
		if (cfa)
			mf_register_set(&walk->registers, rule->cfa.base, cfa - (uint64_t)rule->cfa.offset);
		return cfa != 0;
	}
	return false;
}
