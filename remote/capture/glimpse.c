#include "capture/glimpse.h"

#include "runtime/interleave.h"

void mf_glimpse(struct mf_capture *capture, struct mf_tracked_thread *thread)
{
	struct mf_attempt *attempt = &capture->attempt;
	struct mf_instant *instant = &attempt->instant;
	if (!mf_runtimes_have_plans(&capture->program->runtimes)) {
		mf_thread_lose_stack(thread, capture->program, MF_THREAD_RUNNING, NULL);
		return;
	}
	int number = 0;
	do {
		mf_attempt_plan(capture, attempt, thread);
		mf_attempt_begin(attempt, MF_WAY_GLIMPSE, &(struct mf_position){ .syscall = MF_NO_SYSCALL },
				 MF_THREAD_RUNNING);
		instant->time = mf_now();
		mf_snapshot_open(&instant->snapshot, (struct mf_span){ 0 });
		mf_instant_copy_runtimes(instant, capture->program);
	} while (mf_attempt_judge(capture, attempt, number++, false) == MF_RETRY);
}

static bool is_same_function(const struct mf_sites *sites, mf_site a, mf_site b)
{
	const struct mf_site_key *first = &sites->all.items[a]->key;
	const struct mf_site_key *second = &sites->all.items[b]->key;
	// An import's name is read from a variable, which the running thread may have freed meanwhile.
	return first->text == second->text && first->file == second->file &&
	       (first->readable ? first->readable->function : NULL) ==
		       (second->readable ? second->readable->function : NULL);
}

static bool has_all_frames(const struct mf_sites *sites, const struct mf_stack *stack)
{
	for (size_t i = 0; i < stack->result.depth; i++) {
		const struct mf_site_key *key = &sites->all.items[stack->sites.items[i]]->key;
		if (key->kind == MF_FRAME_GAP && key->text != mf_gap_order_unknown)
			return false;
	}
	return true;
}

// A frame that has moved on is the last that counts: the frames inside it have come and gone.
static size_t count_agreed(const struct mf_sites *sites, const struct mf_stack *earlier, const struct mf_stack *later)
{
	if (!has_all_frames(sites, earlier) || !has_all_frames(sites, later))
		return 0;
	size_t agreed = 0;
	for (size_t i = earlier->result.depth, k = later->result.depth; i-- > 0 && k-- > 0;) {
		if (!is_same_function(sites, earlier->sites.items[i], later->sites.items[k]))
			break;
		agreed++;
		if (earlier->identities.items[i] != later->identities.items[k])
			break;
	}
	return agreed;
}

void mf_confirm_glimpse(struct mf_capture *capture, struct mf_tracked_thread *thread, const char *reason)
{
	struct mf_program *program = capture->program;
	struct mf_stack *stack = &thread->stack;
	struct mf_stack *later = &capture->second_glimpse;
	struct mf_stack earlier = *stack;
	*stack = *later;
	mf_glimpse(capture, thread);
	*later = *stack;
	*stack = earlier;
	size_t agreed = count_agreed(&program->sites, stack, later);
	bool is_whole = program->flags & MF_PYTHON_ONLY && agreed && agreed == stack->result.depth;
	if (!is_whole)
		mf_stack_keep_outer(stack, &program->sites, agreed, reason);
}
