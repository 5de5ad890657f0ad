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

static bool resume_at(struct mf_walk *walk, struct mf_native_stack *stack, uint64_t anchor)
{
	struct mf_native_frame frame = { .resumed = true };
	struct mf_registers caller = { 0 };
	if (!mf_step_from_anchor(walk, anchor, &frame, &caller))
		return false;
	frame.cfa = caller.value[MF_SP];

	size_t lost = stack->frames.count - 1;
	if (!walk->walker->anchors.are_stepped_by_runtime)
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
