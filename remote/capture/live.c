#include "capture/live.h"

#include "capture/by_kernel.h"
#include "capture/by_stop.h"
#include "capture/care.h"
#include "capture/glimpse.h"
#include "capture/hidden_wait.h"
#include "target/freezer.h"

// After a stop a thread needs a moment on a CPU: to move on, or to go back to its wait. It doubles with each attempt.
#define RETRY_PAUSE (100 * MF_MICROSECOND)
#define LOOKS_AFTER_GLIMPSES 3

static enum mf_reading fail(struct mf_capture *capture, struct mf_tracked_thread *thread, const char *reason)
{
	mf_log(&capture->program->notices->log, "thread %d has no stack: %s", thread->proc.tid, reason);
	mf_thread_lose_stack(thread, capture->program, thread->was_waiting ? MF_THREAD_BLOCKED : MF_THREAD_RUNNING,
			     reason);
	return MF_READING_FAILED;
}

static enum mf_reading gone(struct mf_tracked_thread *thread)
{
	thread->has_ended = true;
	return MF_READING_GONE;
}

static enum mf_reading glimpse_beside_rival(struct mf_capture *capture, struct mf_tracked_thread *thread)
{
	struct mf_program *program = capture->program;
	mf_glimpse(capture, thread);
	mf_confirm_glimpse(capture, thread, MF_HELD_BY_ANOTHER_TRACER);
	if (thread->stack.result.complete || capture->knows_of_rival)
		return MF_READING_DONE;
	capture->knows_of_rival = true;
	bool kernel_may_help = !capture->kernel.is_ready && mf_runtimes_have_plans(&program->runtimes);
	mf_notice(
		program->notices,
		"another tracer keeps us from stopping a thread of process %d; for its whole stack, detach that tracer%s",
		program->target->pid, kernel_may_help ? ", or use the kernel's copy (--capture kernel, as root)" : "");
	return MF_READING_DONE;
}

static enum mf_reading fail_to_stop(struct mf_capture *capture, struct mf_tracked_thread *thread,
				    enum mf_stop_result result)
{
	struct mf_program *program = capture->program;
	switch (result) {
	case MF_STOP_GONE:
		return gone(thread);
	case MF_STOP_TIMED_OUT:
		// The thread's time goes there, so a profile has to count the sample.
		fail(capture, thread,
		     mf_is_in_frozen_cgroup(thread->proc.live, thread->proc.tid) ?
			     "the thread did not stop in time: its cgroup is frozen" :
			     "the thread did not stop in time: it is busy in the kernel, or gets no CPU");
		return MF_READING_DONE;
	case MF_STOP_TRACED:
		return glimpse_beside_rival(capture, thread);
	case MF_STOP_NO_MEMORY:
		return fail(capture, thread, mf_doubts_text(MF_DOUBT_NO_MEMORY));
	default:
		mf_notice(program->notices, "the kernel refuses to let us stop a thread of process %d",
			  program->target->pid);
		return fail(capture, thread, "the thread may not be traced");
	}
}

static enum mf_reading read_without_stack(struct mf_capture *capture, struct mf_tracked_thread *thread)
{
	struct mf_proc_status status;
	if (!mf_proc_thread_read_status(&thread->proc, &status))
		return gone(thread);
	mf_thread_lose_stack(thread, capture->program, status.has_memory ? MF_THREAD_BLOCKED : MF_THREAD_ZOMBIE, NULL);
	thread->stack_generation = capture->program->generation;
	return MF_READING_DONE;
}

static bool is_selected(struct mf_tracked_thread *thread, bool is_running, enum mf_selection selection,
			bool is_first_look)
{
	if (selection != MF_IF_RUNNING)
		return selection == MF_ANY_THREAD || !is_running;
	struct mf_cpu_share *share = &thread->cpu_share;
	if (!is_running || (is_first_look && !mf_cpu_share_is_due(share, thread->activity)))
		return false;
	share->may_have_just_woken =
		mf_cpu_share_is_crowded(share) && mf_proc_thread_may_have_just_woken(&thread->proc, thread->activity);
	return true;
}

struct progress {
	int attempts;
	bool wants_stop;
	bool has_stopped;
	bool may_stop; // a waiting thread is stopped at most once
};

// Fills the attempt for a thread that waits at `position`.
static void capture_waiting(struct mf_capture *capture, struct mf_tracer *tracer, const struct mf_position *position,
			    struct progress *progress)
{
	struct mf_attempt *attempt = &capture->attempt;
	if (progress->wants_stop && !capture->kernel.is_ready) {
		progress->may_stop = false;
		// The thread may have gone on to another wait since the stop was decided on. If the stop fails, /proc
		// still gives all but some registers.
		if (mf_thread_may_stop_in_wait(attempt->thread, position) &&
		    mf_capture_by_stop(capture, tracer, attempt) == MF_STOP_OK)
			return;
	}
	mf_capture_waiting(capture, attempt, position, progress->wants_stop);
}

// Fills the attempt for a thread that runs. If `glimpsed` is set instead, the thread has all the stack that it will
// get.
static enum mf_stop_result capture_running(struct mf_capture *capture, struct mf_tracer *tracer,
					   struct mf_tracked_thread *thread, struct progress *progress, bool *glimpsed)
{
	struct mf_attempt *attempt = &capture->attempt;
	bool has_kernel = mf_kernel_get_ready(capture);
	// After the kernel's copy, a stop is wanted only for a stack that was too much for the copy.
	bool wants_stop = !has_kernel || (progress->wants_stop && attempt->way != MF_WAY_PROC) || progress->has_stopped;
	const char *reason = wants_stop ? mf_why_not_stop(capture, thread, true) : NULL;
	if (wants_stop && !reason) {
		progress->has_stopped = true;
		mf_attempt_plan(capture, attempt, thread);
		return mf_capture_by_stop(capture, tracer, attempt);
	}
	progress->may_stop &= !reason;
	mf_attempt_plan(capture, attempt, thread);
	if (has_kernel && mf_capture_by_kernel(capture, attempt))
		return MF_STOP_OK;
	if (has_kernel && mf_proc_thread_is_ending(&thread->proc))
		return MF_STOP_GONE;
	*glimpsed = true;
	if (reason)
		mf_confirm_glimpse(capture, thread, reason);
	else
		mf_thread_lose_stack(thread, capture->program, MF_THREAD_RUNNING,
				     "the kernel gave no copy of the thread, which may be a worker of its own");
	return MF_STOP_OK;
}

// A thread that has blocked since its glimpse can be had whole. A sample would favour waits by that.
static bool is_worth_another_look(struct mf_capture *capture, struct mf_tracked_thread *thread, int attempts)
{
	struct mf_position position;
	return capture->program->purpose == MF_FOR_DUMP && attempts < LOOKS_AFTER_GLIMPSES &&
	       mf_proc_thread_read_position(&thread->proc, &position) == MF_RUN_STATE_WAITING;
}

// For a waiting thread that may not be stopped. Its frame pointer can be guessed, but its link register cannot.
static bool loads_copier_for_registers(struct mf_capture *capture)
{
	if (!MF_HAS_LINK_REGISTER || !(capture->attempt.doubts & MF_DOUBT_NEEDS_REGISTERS) ||
	    !mf_kernel_wants_load(capture) || !mf_kernel_get_ready(capture))
		return false;
	capture->attempt.thread->stack_generation = 0;
	return true;
}

// These four give true once `ret` is the thread's reading, and false if another attempt is to follow.
static bool judge(struct mf_capture *capture, struct mf_tracer *tracer, struct progress *progress, enum mf_reading *ret)
{
	if (mf_tracer_must_end(tracer))
		return false;
	enum mf_decision decision =
		mf_attempt_judge(capture, &capture->attempt, progress->attempts, progress->may_stop);
	if (decision == MF_ACCEPT && loads_copier_for_registers(capture))
		decision = MF_RETRY_WITH_STOP;
	if (decision == MF_ACCEPT || decision == MF_DROP) {
		*ret = decision == MF_ACCEPT ? MF_READING_DONE : MF_READING_FAILED;
		return true;
	}
	progress->wants_stop = decision == MF_RETRY_WITH_STOP;
	if (capture->attempt.way != MF_WAY_PROC && !(capture->attempt.doubts & MF_DOUBT_THREAD_RAN))
		mf_sleep(RETRY_PAUSE << progress->attempts);
	return false;
}

static bool read_hidden_wait(struct mf_capture *capture, struct mf_tracer *tracer, struct mf_tracked_thread *thread,
			     const struct mf_position *position, struct progress *progress, enum mf_reading *ret)
{
	if (mf_hidden_wait_suits_stop(capture, thread, position)) {
		mf_attempt_plan(capture, &capture->attempt, thread);
		enum mf_stop_result result = mf_capture_by_stop(capture, tracer, &capture->attempt);
		if (result == MF_STOP_OK)
			return judge(capture, tracer, progress, ret);
		*ret = fail_to_stop(capture, thread, result);
		thread->stack.result.state = MF_THREAD_BLOCKED;
		return true;
	}
	mf_glimpse_hidden_wait(capture, thread);
	*ret = MF_READING_DONE;
	return true;
}

static bool read_waiting(struct mf_capture *capture, struct mf_tracer *tracer, struct mf_tracked_thread *thread,
			 struct mf_position *position, struct progress *progress, enum mf_reading *ret)
{
	if (!mf_reveal_wait(capture, thread, position))
		return read_hidden_wait(capture, tracer, thread, position, progress, ret);
	if (capture->program->purpose == MF_FOR_DUMP && !progress->attempts)
		mf_common_pages_add_to(&capture->common_pages, &thread->hints.forecast);
	mf_attempt_plan(capture, &capture->attempt, thread);
	capture->attempt.may_await_stop = !progress->attempts;
	capture_waiting(capture, tracer, position, progress);
	return judge(capture, tracer, progress, ret);
}

static bool read_running(struct mf_capture *capture, struct mf_tracer *tracer, struct mf_tracked_thread *thread,
			 struct progress *progress, enum mf_reading *ret)
{
	bool glimpsed = false;
	enum mf_stop_result result = capture_running(capture, tracer, thread, progress, &glimpsed);
	if (result != MF_STOP_OK) {
		*ret = fail_to_stop(capture, thread, result);
		return true;
	}
	*ret = MF_READING_DONE;
	return glimpsed ? !is_worth_another_look(capture, thread, progress->attempts) :
			  judge(capture, tracer, progress, ret);
}

static enum mf_reading read_thread(struct mf_capture *capture, struct mf_tracer *tracer,
				   struct mf_tracked_thread *thread, enum mf_selection selection)
{
	for (struct progress progress = { .may_stop = true }; !mf_tracer_must_end(tracer); progress.attempts++) {
		struct mf_position position;
		bool needs_position =
			selection != MF_IF_RUNNING && !mf_thread_stack_is_current(thread, capture->program);
		enum mf_look look = mf_thread_look(thread, needs_position, &position);
		if (look == MF_LOOK_GONE)
			return MF_READING_GONE;
		capture->running += look == MF_LOOK_RUNNING && !progress.attempts;
		if (!is_selected(thread, look == MF_LOOK_RUNNING, selection, !progress.attempts))
			return MF_READING_SKIPPED;
		if (look == MF_LOOK_UNCHANGED)
			return MF_READING_DONE;
		if (look == MF_LOOK_NO_STACK)
			return read_without_stack(capture, thread);

		enum mf_reading reading;
		if (look == MF_LOOK_WAITING ? read_waiting(capture, tracer, thread, &position, &progress, &reading) :
					      read_running(capture, tracer, thread, &progress, &reading))
			return reading;
	}
	return fail(capture, thread, mf_tracer_end_reason(tracer));
}

// Whether the thread's last instant was at the end of a system call, or may have been inside one.
static bool may_be_in_call(const struct mf_tracked_thread *thread)
{
	const struct mf_position *position = &thread->position;
	return position->registers.known ? position->leaves_syscall :
					   !thread->stack.runs_python && thread->cpu_share.may_have_just_woken;
}

enum mf_reading mf_read_live_thread(struct mf_capture *capture, struct mf_tracer *tracer,
				    struct mf_tracked_thread *thread, enum mf_selection selection)
{
	struct mf_cpu_share *share = &thread->cpu_share;
	enum mf_reading reading = read_thread(capture, tracer, thread, selection);
	thread->stack.result.arrears = 0;
	if (selection != MF_IF_RUNNING || reading != MF_READING_DONE)
		return reading;
	bool is_crowded = mf_cpu_share_is_crowded(share);
	bool is_in_brief_call = !thread->position.registers.known && mf_is_in_brief_call(capture, thread);
	share->makes_brief_calls |= is_in_brief_call;
	if (!is_crowded && !share->makes_brief_calls)
		return reading;
	unsigned weight = mf_cpu_share_weigh(share, is_in_brief_call || (is_crowded && may_be_in_call(thread)),
					     mf_habits_system_share(&thread->habits, &thread->proc));
	if (!weight)
		return MF_READING_SKIPPED;
	thread->stack.result.arrears = weight - 1;
	return MF_READING_DONE;
}

bool mf_read_if_waiting(struct mf_capture *capture, struct mf_tracked_thread *thread)
{
	struct mf_attempt *attempt = &capture->attempt;
	enum mf_decision decision = MF_RETRY;
	for (int number = 0; decision == MF_RETRY; number++) {
		struct mf_position position;
		enum mf_look look =
			mf_thread_look(thread, !mf_thread_stack_is_current(thread, capture->program), &position);
		if (look != MF_LOOK_WAITING || !mf_reveal_wait(capture, thread, &position))
			return look == MF_LOOK_UNCHANGED;
		mf_attempt_plan(capture, attempt, thread);
		mf_capture_waiting(capture, attempt, &position, true);
		decision = mf_attempt_judge(capture, attempt, number, false);
	}
	return decision == MF_ACCEPT;
}
