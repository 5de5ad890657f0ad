#include "common/viewed.h"

void viewed_clear(struct viewed_stack *stack)
{
	stack->frames.count = stack->showing.count = 0;
}

void viewed_add(struct viewed_stack *stack, const struct mf_frame *innermost)
{
	for (const struct mf_frame *frame = innermost; frame; frame = frame->inlined_into) {
		list_push(&stack->frames, frame);
		list_push(&stack->showing, MF_SHOWN);
	}
}

void viewed_finish(struct viewed_stack *stack, struct mf_view *view)
{
	mf_view_apply(view, stack->frames.items, stack->frames.count, stack->showing.items);
}

void viewed_free(struct viewed_stack *stack)
{
	list_free(&stack->frames);
	list_free(&stack->showing);
}
