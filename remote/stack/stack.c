#include "stack/stack.h"

bool mf_stack_set(struct mf_stack *stack, const struct mf_thread *facts, const struct mf_merged_stack *merged)
{
	if (!mf_vec_reserve(&stack->sites, merged->frames.count) ||
	    !mf_vec_reserve(&stack->identities, merged->frames.count))
		return false;
	const char *gap_reason = NULL;
	size_t depth = 0;
	MF_EACH(frame, &merged->frames) {
		if (frame->hidden)
			continue;
		stack->identities.items[depth] = frame->python ? frame->python->identity : 0;
		stack->sites.items[depth++] = frame->site->id;
		if (!gap_reason && frame->site->key.kind == MF_FRAME_GAP)
			gap_reason = frame->site->key.text;
	}
	stack->is_lost = false;
	stack->result = *facts;
	stack->result.sites = stack->sites.items;
	stack->result.depth = depth;
	stack->result.complete = !gap_reason;
	stack->result.gap_reason = gap_reason;
	return true;
}

void mf_stack_set_lost(struct mf_stack *stack, struct mf_sites *sites, pid_t tid, enum mf_thread_state state,
		       const char *reason)
{
	const struct mf_site_record *gap = reason ? mf_sites_gap(sites, reason) : NULL;
	stack->result = (struct mf_thread){ .tid = tid, .state = state, .complete = !reason, .gap_reason = reason };
	stack->sites.count = 0;
	if (gap && mf_vec_push(&stack->sites, gap->id)) {
		stack->result.sites = stack->sites.items;
		stack->result.depth = 1;
	}
	stack->runs_python = stack->has_python_frames = false;
	stack->gils_held = 0;
	stack->instruction = stack->turn_key = stack->collection_key = 0;
	stack->is_lost = reason != NULL;
}

void mf_stack_keep_outer(struct mf_stack *stack, struct mf_sites *sites, size_t count, const char *reason)
{
	struct mf_thread *result = &stack->result;
	const struct mf_site_record *gap = mf_sites_gap(sites, reason);
	if (!gap || !mf_vec_reserve(&stack->sites, count + 1) || !mf_vec_reserve(&stack->identities, count + 1)) {
		mf_stack_set_lost(stack, sites, result->tid, result->state, reason);
		return;
	}
	size_t first = result->depth - count;
	memmove(stack->sites.items + 1, stack->sites.items + first, count * sizeof *stack->sites.items);
	memmove(stack->identities.items + 1, stack->identities.items + first, count * sizeof *stack->identities.items);
	stack->sites.items[0] = gap->id;
	stack->identities.items[0] = 0;
	stack->is_lost = false;
	result->sites = stack->sites.items;
	result->depth = count + 1;
	result->complete = false;
	result->gap_reason = reason;
}

void mf_stack_free(struct mf_stack *stack)
{
	mf_vec_free(&stack->sites);
	mf_vec_free(&stack->identities);
}
