#include "capture/live.h"

#include "capture/by_proc.h"
#include "capture/by_stop.h"

// After a stop a thread needs a moment on a CPU: to move on, or to go back to its wait. It doubles with each attempt.
#define RETRY_PAUSE (100 * MF_MICROSECOND)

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

static enum mf_reading fail_to_stop(struct mf_capture *capture, struct mf_tracked_thread *thread,
				    enum mf_stop_result result)
{
	struct mf_program *program = capture->program;
	switch (result) {
	case MF_STOP_GONE:
		return gone(thread);
	case MF_STOP_TIMED_OUT:
		// The thread's time goes there, so a profile has to count the sample.
		fail(capture, thread, "the thread did not stop in time: it is busy in the kernel, or gets no CPU");
		return MF_READING_DONE;
	case MF_STOP_TRACED:
		mf_notice(program->notices, "another tracer is attached to a thread of process %d",
			  program->target->pid);
		return fail(capture, thread, "another tracer has the thread");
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
	return is_running && (!is_first_look || mf_cpu_share_is_due(&thread->cpu_share, thread->activity));
}

struct progress {
	int attempts;
	bool wants_stop;
	bool may_stop; // a waiting thread is stopped at most once
};

// Fills the attempt for a thread that waits at `position`, or that runs if that is NULL.
static enum mf_stop_result capture_instant(struct mf_capture *capture, struct mf_tracer *tracer,
					   const struct mf_position *position, struct progress *progress)
{
	struct mf_attempt *attempt = &capture->attempt;
	if (!position)
		return mf_capture_by_stop(capture, tracer, attempt);
	if (progress->wants_stop) {
		progress->may_stop = false;
		// The thread may have gone on to another wait since the stop was decided on. If the stop fails, /proc
		// still gives all but some registers.
		if (mf_proc_thread_stop_is_unnoticed(&attempt->thread->proc, position) &&
		    mf_capture_by_stop(capture, tracer, attempt) == MF_STOP_OK)
			return MF_STOP_OK;
	}
	mf_capture_by_proc(capture, attempt, position);
	return MF_STOP_OK;
}

enum mf_reading mf_read_live_thread(struct mf_capture *capture, struct mf_tracer *tracer,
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

		mf_attempt_plan(capture, &capture->attempt, thread);
		enum mf_stop_result result =
			capture_instant(capture, tracer, look == MF_LOOK_WAITING ? &position : NULL, &progress);
		if (result != MF_STOP_OK)
			return fail_to_stop(capture, thread, result);
		if (mf_tracer_must_end(tracer))
			break;
		enum mf_decision decision =
			mf_attempt_judge(capture, &capture->attempt, progress.attempts, progress.may_stop);
		if (decision == MF_ACCEPT || decision == MF_DROP)
			return decision == MF_ACCEPT ? MF_READING_DONE : MF_READING_FAILED;
		progress.wants_stop = decision == MF_RETRY_WITH_STOP;
		if (capture->attempt.way != MF_WAY_PROC)
			mf_sleep(RETRY_PAUSE << progress.attempts);
	}
	return fail(capture, thread, mf_tracer_end_reason(tracer));
}
