#include "unwind/anchors.h"

#include "target/code.h"
#include "unwind/body.h"
#include "unwind/calls.h"

#define EVALUATOR_START MF_KIB

void mf_forget_anchors(const struct mf_walk *walk)
{
	struct mf_anchoring *anchoring = walk->walker->anchorings;
	MF_EACH(hook, walk->hooks) {
		if (anchoring->hook.runtime != hook->runtime)
			anchoring->distance = 0;
		anchoring->hook = *hook;
		anchoring->is_listed = false;
		anchoring++->next = 0;
	}
}

struct mf_anchoring *mf_walk_anchoring(const struct mf_walk *walk, size_t index)
{
	struct mf_anchoring *anchoring = &walk->walker->anchorings[index];
	struct mf_anchors *anchors = &anchoring->anchors;
	if (anchoring->is_listed && !anchors->may_grow)
		return anchoring;
	anchoring->is_listed = true;
	*anchors = (struct mf_anchors){ .addresses = anchors->addresses };
	anchors->addresses.count = 0;
	anchoring->hook.ops->list_anchors(anchoring->hook.runtime, anchoring->hook.copy, anchors);
	if (!anchors->part_count && !anchors->are_stepped_by_runtime)
		anchors->addresses.count = 0;
	return anchoring;
}

const struct mf_anchoring *mf_anchoring_of_code(const struct mf_walk *walk, uint64_t address)
{
	for (size_t i = 0; i < walk->hooks->count; i++) {
		const struct mf_anchoring *anchoring = mf_walk_anchoring(walk, i);
		if (mf_anchors_function_holds(&anchoring->anchors, address))
			return anchoring;
	}
	return NULL;
}

static void learn_distance(struct mf_anchoring *anchoring, const struct mf_native_stack *stack)
{
	const struct mf_anchors *anchors = &anchoring->anchors;
	// While the evaluator is the innermost frame, its list of anchors may be half made.
	if (!anchors->addresses.count || anchors->are_stepped_by_runtime ||
	    mf_anchors_function_holds(anchors, stack->frames.items[0].pc))
		return;
	uint64_t anchor = anchors->addresses.items[anchors->addresses.count - 1];
	MF_EACH(frame, &stack->frames)
		if (mf_native_frame_owns(frame, anchor) && mf_anchors_function_holds(anchors, frame->pc))
			anchoring->distance = frame->cfa - anchor;
}

void mf_learn_anchor_distances(struct mf_walk *walk, const struct mf_native_stack *stack)
{
	for (size_t i = 0; i < walk->hooks->count; i++)
		if (!walk->walker->anchorings[i].distance)
			learn_distance(mf_walk_anchoring(walk, i), stack);
}

// 0 if it is not known.
static uint64_t return_slot_depth(struct mf_walker *walker, struct mf_span evaluator)
{
	if (!MF_HAS_LINK_REGISTER)
		return MF_RETURN_SLOT_DEPTH;
	const struct mf_rule *rule = mf_probe_body(walker, evaluator).rule;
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
uint64_t mf_anchor_cfa(struct mf_walk *walk, const struct mf_anchoring *anchoring, uint64_t anchor)
{
	struct mf_walker *walker = walk->walker;
	struct mf_span evaluator = anchoring->anchors.parts[0];
	uint64_t depth = return_slot_depth(walker, evaluator);
	if (!depth)
		return 0;
	if (anchoring->distance) {
		uint64_t cfa = anchor + anchoring->distance;
		return has_return_address(walk, cfa - depth) ? cfa : 0;
	}
	uint64_t nearest = 0;
	uint64_t distance;
	for (size_t at = 0; mf_next_local_address(walker, evaluator, EVALUATOR_START, &at, &distance);) {
		uint64_t cfa = anchor + distance;
		if ((!nearest || cfa < nearest) && has_return_address(walk, cfa - depth) &&
		    !is_of_younger_call(walk, cfa - depth, cfa))
			nearest = cfa;
	}
	return nearest;
}

bool mf_find_evaluator_frame_pointer(struct mf_walk *walk, const struct mf_native_frame *frame)
{
	const struct mf_anchoring *anchoring = mf_anchoring_of_code(walk, frame->pc - 1);
	const struct mf_rule *rule = mf_walker_rule(walk->walker, frame->pc - 1);
	if (!anchoring || !mf_has_plain_frame(rule))
		return false;
	MF_EACH(anchor, &anchoring->anchors.addresses) {
		if (*anchor - frame->sp > MF_MAX_EVALUATOR_FRAME)
			continue;
		uint64_t cfa = mf_anchor_cfa(walk, anchoring, *anchor);
		if (cfa)
			mf_register_set(&walk->registers, rule->cfa.base, cfa - (uint64_t)rule->cfa.offset);
		return cfa != 0;
	}
	return false;
}
