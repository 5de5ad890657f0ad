// survey.c: a look at every thread that stops none, for the waits that a sample of running threads leaves out.
#include "capture/live.h"
#include "process/round.h"

// A thread that waits for the GIL wakes every few milliseconds, for a few microseconds.
#define RUN_TIME_OF_GIL_WAITER (200 * MF_MICROSECOND)
// Of the GIL's holders. The GIL changes hands during a survey, and an old list would miss the new holder.
#define LIFE_OF_LIST (50 * MF_MICROSECOND)

// Where the list is not whole, a holder is missed.
static bool runs_python(struct mf_process *process, const struct mf_tracked_thread *thread, uint64_t *listed_at)
{
	struct mf_tids *runners = &process->sampling.running_python;
	if (mf_now() - *listed_at > LIFE_OF_LIST) {
		(void)mf_runtimes_list_running(&process->program.runtimes, runners);
		*listed_at = mf_now();
	}
	MF_EACH(tid, &runners->list)
		if (*tid == thread->proc.inner_tid)
			return true;
	return false;
}

// NULL for a thread that has ended, or that waits where we cannot read it.
static const struct mf_thread *look_at(struct mf_process *process, struct mf_listed_thread *thread, uint64_t *listed_at)
{
	struct mf_tracked_thread *twin = mf_threads_twin(thread, &thread->surveyed);
	if (!twin)
		return NULL;
	bool waited_for_gil = twin->stack.result.cause == MF_CAUSE_GIL;
	uint64_t run_time = twin->activity.run_time;
	if (mf_read_if_waiting(&process->capture, twin)) {
		if (process->program.flags & MF_CAUSES)
			mf_explain_thread(&process->sampling.causes, &process->capture, twin, &thread->spells);
		return &twin->stack.result;
	}
	if (twin->was_waiting || twin->has_ended)
		return NULL;
	mf_thread_lose_stack(twin, &process->program, MF_THREAD_RUNNING, NULL);
	twin->stack.result.gil = runs_python(process, twin, listed_at) ? MF_GIL_HELD : MF_GIL_NONE;
	// On a crowded machine, it then spends much of its time in the queue for a CPU.
	if (waited_for_gil && !twin->stack.result.gil && twin->activity.run_time - run_time < RUN_TIME_OF_GIL_WAITER)
		twin->stack.result.cause = MF_CAUSE_GIL;
	return &twin->stack.result;
}

// A free GIL that has waiters is on its way to one of them, and is no more to be had than one that is held. We meet
// that moment often on a crowded machine, since it is when we get the CPU.
static void count_handover_as_held(struct mf_round *round)
{
	struct mf_thread *heir = NULL;
	bool has_waiters = false;
	MF_EACH(thread, &round->reported) {
		if ((*thread)->gil == MF_GIL_HELD)
			return;
		has_waiters |= (*thread)->cause == MF_CAUSE_GIL;
		if ((*thread)->state == MF_THREAD_RUNNING && (!heir || (*thread)->cause == MF_CAUSE_GIL))
			heir = (struct mf_thread *)*thread; // the result of a twin, which is ours
	}
	if (heir && has_waiters) {
		heir->gil = MF_GIL_HELD;
		heir->cause = MF_CAUSE_UNKNOWN;
	}
}

static void survey(struct mf_process *process)
{
	struct mf_round *round = &process->round;
	round->reported.count = 0;
	uint64_t listed_at = 0;
	MF_EACH(thread, &process->threads.list) {
		const struct mf_thread *result = look_at(process, *thread, &listed_at);
		if (result && !mf_vec_push(&round->reported, result))
			break;
	}
	count_handover_as_held(round);
	// The next sample will follow an exec, or find that the process has ended.
	round->sample =
		(struct mf_sample){ .threads = round->reported.items,
				    .thread_count = mf_live_same_program(process->live) ? round->reported.count : 0 };
}

struct mf_error *mf_process_survey(struct mf_process *process, const struct mf_sample **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_LIVE);
	if (error)
		return error;
	survey(process);
	return mf_round_deliver(process, failures, NULL, ret);
}
