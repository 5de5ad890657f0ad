#include "instant/hints.h"

// How far below its deepest known point a stack still counts as the same one.
#define KNOWN_STACK_MARGIN (256 * MF_KIB)
#define FAR_STACK_GROWTH 4
#define MAX_FAR_STACK (16 * MF_MIB)

void mf_hints_learn_stack(struct mf_hints *hints, const struct mf_target *target, const struct mf_native_stack *native)
{
	struct mf_span *known = &hints->known_stack;
	uint64_t sp = native->frames.items[0].sp;
	uint64_t top = native->frames.items[native->frames.count - 1].sp + MF_WORD;
	bool is_main;
	struct mf_span room = mf_mappings_stack(&target->mappings, top - MF_WORD, &is_main);
	if (!mf_span_holds(room, sp) || sp >= top)
		return;
	// Greenlets begin at various depths of one stack.
	if (native->is_coroutine && mf_span_holds(room, known->start))
		top = MF_MAX(top, known->end);
	uint64_t bottom = sp - MF_MIN(sp - room.start, KNOWN_STACK_MARGIN);
	*known = (struct mf_span){ known->end == top ? MF_MIN(known->start, bottom) : bottom, top };
}

// The walk during a stop ends at generated code, so it cannot find the stack beyond that code by itself.
void mf_hints_learn_far_stack(struct mf_hints *hints, const struct mf_snapshot *snapshot, uint64_t sp)
{
	hints->leaves_known_stack |= mf_span_holds(hints->known_stack, sp);
	struct mf_span *far = &hints->far_stack;
	uint64_t missed = mf_snapshot_missed_stack(snapshot);
	bool is_main;
	struct mf_span room = mf_mappings_stack(&snapshot->target->mappings, missed, &is_main);
	if (!room.end)
		return;
	struct mf_span wanted = mf_stack_extent(snapshot->target, mf_page_start(missed));
	if (mf_span_holds(room, far->start) && missed >= far->end && missed - far->start < MAX_FAR_STACK)
		wanted = (struct mf_span){ far->start,
					   MF_MIN(room.end, wanted.end + FAR_STACK_GROWTH * mf_span_size(*far)) };
	*far = wanted;
}

void mf_hints_free(struct mf_hints *hints)
{
	mf_vec_free(&hints->forecast.pages);
}
