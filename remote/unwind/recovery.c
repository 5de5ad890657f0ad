#include "unwind/recovery.h"

#include "unwind/anchors.h"
#include "unwind/gap_frames.h"
#include "unwind/resume.h"

// An anchor may be of no use, like the anchor that greenlet keeps in a frame of its own.
#define MAX_ANCHORS_TRIED 4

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

static uint64_t next_anchor(const struct mf_anchoring *anchoring)
{
	return anchoring->anchors.addresses.items[anchoring->next];
}

// The runtime that has the innermost anchor beyond the stack's end, or NULL.
static struct mf_anchoring *find_nearest(const struct mf_walk *walk, const struct mf_native_stack *stack)
{
	struct mf_anchoring *nearest = NULL;
	for (size_t i = 0; i < walk->hooks->count; i++) {
		struct mf_anchoring *anchoring = mf_walk_anchoring(walk, i);
		size_t count = anchoring->anchors.addresses.count;
		while (anchoring->next < count && is_passed(walk, stack, next_anchor(anchoring)))
			anchoring->next++;
		if (anchoring->next < count && (!nearest || next_anchor(anchoring) < next_anchor(nearest)))
			nearest = anchoring;
	}
	return nearest;
}

static bool resume_at_next(struct mf_walk *walk, struct mf_native_stack *stack, struct mf_anchoring *anchoring)
{
	uint64_t anchor = next_anchor(anchoring);
	anchoring->next++;
	struct mf_native_frame frame = { .resumed = true };
	struct mf_registers caller = { 0 };
	if (!mf_step_from_anchor(walk, anchoring, anchor, &frame, &caller))
		return false;
	frame.cfa = caller.value[MF_SP];

	size_t lost = stack->frames.count - 1;
	if (!anchoring->anchors.are_stepped_by_runtime)
		mf_guess_gap_frames(walk, stack, anchor, &frame);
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

bool mf_recover(struct mf_walk *walk, struct mf_native_stack *stack)
{
	if (!stack->frames.count || stack->end == MF_UNWIND_TOO_DEEP || stack->end == MF_UNWIND_NO_MEMORY)
		return false;
	struct mf_anchoring *nearest;
	for (int tried = 0; tried < MAX_ANCHORS_TRIED && (nearest = find_nearest(walk, stack)); tried++)
		if (resume_at_next(walk, stack, nearest))
			return true;
	return false;
}
