#include "process/harvest.h"

#include "capture/by_kernel.h"

// False when memory runs out.
static bool reap_copy(struct mf_harvester *harvester, struct mf_capture *capture, struct mf_copy *copy)
{
	struct mf_tracked_thread *thread = &harvester->thread;
	if (harvester->stacks_used == harvester->stacks.count &&
	    !mf_vec_push(&harvester->stacks, (struct mf_stack){ 0 })) {
		free(copy);
		return false;
	}
	struct mf_stack *stack = &harvester->stacks.items[harvester->stacks_used++];
	thread->proc.tid = mf_copy_facts(copy)->tid;
	harvester->runners[thread->proc.tid % MF_REMEMBERED_RUNNERS] = thread->proc.tid;
	thread->stack = *stack;
	mf_attempt_plan(capture, &capture->attempt, thread);
	mf_capture_from_clock(capture, &capture->attempt, copy);
	mf_attempt_judge(capture, &capture->attempt, 0, false);
	*stack = thread->stack;
	return true;
}

static void reap_with_callers(struct mf_harvester *harvester, struct mf_capture *capture, struct mf_workers *workers,
			      struct mf_copy *copy)
{
	struct mf_copy *callers = mf_copy_take_callers(copy);
	if (!mf_vec_reserve(&harvester->callers, harvester->stacks_used + 1)) {
		free(copy);
	} else if (reap_copy(harvester, capture, copy)) {
		harvester->callers.items[harvester->stacks_used - 1] = callers;
		mf_workers_note(workers, &harvester->thread);
		return;
	}
	mf_copies_free(callers);
}

void mf_harvester_reap(struct mf_harvester *harvester, struct mf_capture *capture, struct mf_workers *workers,
		       struct mf_harvest harvest)
{
	static const char *const reasons[MF_LOSSES] = {
		[MF_LOSS_BUFFER_FULL] = MF_REASON_BUFFER_FULL,
		[MF_LOSS_TOO_COSTLY] = MF_REASON_TOO_COSTLY,
	};
	struct mf_program *program = capture->program;
	harvester->stacks_used = 0;
	for (struct mf_copy *copy = harvest.copies, *next; copy; copy = next) {
		next = copy->next;
		if (workers)
			reap_with_callers(harvester, capture, workers, copy);
		else
			reap_copy(harvester, capture, copy);
	}
	// Only now, since a later copy may be the first to show a call.
	for (size_t i = 0; workers && i < harvester->stacks_used; i++)
		mf_workers_charge_copy(workers, &harvester->stacks.items[i], harvester->callers.items[i]);
	for (enum mf_loss loss = 0; loss < MF_LOSSES; loss++) {
		harvester->losses[loss] = harvest.losses[loss];
		if (harvest.losses[loss])
			mf_stack_set_lost(&harvester->lost[loss], &program->sites, program->target->pid,
					  MF_THREAD_RUNNING, reasons[loss]);
	}
}

void mf_harvester_free(struct mf_harvester *harvester)
{
	MF_EACH(stack, &harvester->stacks)
		mf_stack_free(stack);
	mf_vec_free(&harvester->stacks);
	mf_vec_free(&harvester->callers);
	MF_EACH_IN(stack, harvester->lost)
		mf_stack_free(stack);
}
