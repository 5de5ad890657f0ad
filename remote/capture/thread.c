#include "capture/thread.h"

void mf_thread_init(struct mf_tracked_thread *thread, struct mf_live *live, pid_t tid)
{
	*thread = (struct mf_tracked_thread){ .stack.result.tid = tid };
	mf_proc_thread_init(&thread->proc, live, tid);
	mf_cpu_share_init(&thread->cpu_share, tid);
}

void mf_thread_deinit(struct mf_tracked_thread *thread)
{
	mf_proc_thread_deinit(&thread->proc);
	mf_stack_free(&thread->stack);
	mf_hints_free(&thread->hints);
}

void mf_thread_lose_stack(struct mf_tracked_thread *thread, struct mf_program *program, enum mf_thread_state state,
			  const char *reason)
{
	mf_stack_set_lost(&thread->stack, &program->sites, thread->proc.tid, state, reason);
	thread->stack_generation = 0;
	thread->position = (struct mf_position){ .syscall = MF_NO_SYSCALL };
	thread->instants++;
}

enum mf_look mf_thread_look(struct mf_tracked_thread *thread, bool needs_position, struct mf_position *ret)
{
	struct mf_activity activity;
	thread->has_ended = !mf_proc_thread_read_activity(&thread->proc, &activity);
	if (thread->has_ended)
		return MF_LOOK_GONE;
	if (thread->was_waiting && mf_activity_equal(activity, thread->activity) && !needs_position)
		return MF_LOOK_UNCHANGED;
	enum mf_run_state state = mf_proc_thread_read_position(&thread->proc, ret);
	thread->activity = activity;
	thread->was_waiting = state == MF_RUN_STATE_WAITING || state == MF_RUN_STATE_NO_STACK;
	thread->stack_generation = 0;
	switch (state) {
	case MF_RUN_STATE_WAITING:
		mf_habits_note_hazard(&thread->habits, mf_hazard_of_wait(&thread->proc, ret));
		return MF_LOOK_WAITING;
	case MF_RUN_STATE_RUNNING:
		return MF_LOOK_RUNNING;
	case MF_RUN_STATE_NO_STACK:
		return MF_LOOK_NO_STACK;
	default:
		thread->has_ended = true;
		return MF_LOOK_GONE;
	}
}

bool mf_thread_has_run(struct mf_tracked_thread *thread)
{
	struct mf_activity activity;
	return !mf_proc_thread_read_activity(&thread->proc, &activity) ||
	       !mf_activity_equal(activity, thread->activity);
}

bool mf_thread_may_stop_in_wait(const struct mf_tracked_thread *thread, const struct mf_position *position)
{
	return mf_stop_is_unnoticed(&thread->proc, position, mf_habits_forbid_any_risk(&thread->habits));
}
