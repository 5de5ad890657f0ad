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
}

void mf_stack_free(struct mf_stack *stack)
{
	mf_vec_free(&stack->sites);
	mf_vec_free(&stack->identities);
}
