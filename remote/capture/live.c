#include "capture/live.h"

#define MAX_ATTEMPTS 8
// Later attempts accept a gap rather than ask for another.
#define PICKY_ATTEMPTS 5
#define UNRESPONSIVE_PAUSE (5 * MF_SECOND)
// After a stop a thread needs a moment on a CPU: to move on, or to go back to its wait.
#define RETRY_PAUSE (100 * MF_MICROSECOND)

enum mf_stop_result mf_request_stop(struct mf_tracer *tracer, struct mf_tracked_thread *thread, struct mf_stop *ret)
{
	*ret = (struct mf_stop){ 0 };
	if (thread->unresponsive_until && mf_now() < thread->unresponsive_until &&
	    mf_proc_thread_user_time(&thread->proc) == thread->user_time)
		return MF_STOP_TIMED_OUT;
	return mf_stop_request(tracer, &thread->proc, ret);
}

enum mf_stop_result mf_copy_when_stopped(struct mf_process *process, struct mf_tracer *tracer, struct mf_take *take,
					 struct mf_stop *stop, uint64_t deadline)
{
	struct mf_position position;
	enum mf_stop_result result = mf_stop_await(tracer, stop, deadline, &position);
	if (result == MF_STOP_TIMED_OUT || (result == MF_STOP_OK && position.leaves_syscall))
		process->sample.kernel_wait_ns += mf_now() - stop->requested_at;
	if (result == MF_STOP_OK) {
		mf_take_copy_stopped(process, take, &position, stop->job_stopped);
	} else if (result == MF_STOP_TIMED_OUT) {
		take->thread->unresponsive_until = mf_now() + UNRESPONSIVE_PAUSE;
		take->thread->user_time = mf_proc_thread_user_time(&take->thread->proc);
	}
	return result;
}

static enum mf_stop_result stop_and_copy(struct mf_process *process, struct mf_tracer *tracer, struct mf_take *take)
{
	struct mf_stop stop;
	enum mf_stop_result result = mf_request_stop(tracer, take->thread, &stop);
	if (result == MF_STOP_OK)
		result = mf_copy_when_stopped(process, tracer, take, &stop, stop.requested_at + MF_STOP_TIMEOUT);
	mf_process_count_stop(process, mf_stop_release(tracer, &stop));
	return result;
}

static enum mf_reading fail(struct mf_process *process, struct mf_tracked_thread *thread, const char *reason)
{
	mf_view_without_stack(process, thread, thread->was_waiting ? MF_THREAD_BLOCKED : MF_THREAD_RUNNING, reason);
	thread->stack_is_current = false;
	return MF_READING_FAILED;
}

static enum mf_reading gone(struct mf_process *process)
{
	process->threads.some_ended = true;
	return MF_READING_GONE;
}

static enum mf_reading fail_to_stop(struct mf_process *process, struct mf_tracked_thread *thread,
				    enum mf_stop_result result)
{
	if (result == MF_STOP_GONE)
		return gone(process);
	// That is where its time goes, so a profile has to count it.
	if (result == MF_STOP_TIMED_OUT) {
		fail(process, thread, "the thread did not stop in time: it is busy in the kernel, or gets no CPU");
		return MF_READING_DONE;
	}
	mf_notice(&process->notices,
		  result == MF_STOP_TRACED ? "another tracer is attached to a thread of process %d" :
					     "the kernel refuses to let us stop a thread of process %d",
		  process->target->pid);
	return fail(process, thread,
		    result == MF_STOP_TRACED ? "another tracer has the thread" : "the thread may not be traced");
}

static enum mf_reading read_without_stack(struct mf_process *process, struct mf_tracked_thread *thread)
{
	struct mf_proc_status status;
	if (!mf_proc_thread_read_status(&thread->proc, &status))
		return gone(process);
	mf_view_without_stack(process, thread, status.has_memory ? MF_THREAD_BLOCKED : MF_THREAD_ZOMBIE, NULL);
	thread->stack_is_current = true;
	return MF_READING_DONE;
}

struct attempts {
	int made;
	bool wants_stop;
	bool may_stop; // a thread that is waiting
	bool may_drop, dropped;
};

// True when the thread's view is made. `stop_result` is set if a running thread could not be stopped.
static bool attempt(struct mf_process *process, struct mf_tracer *tracer, const struct mf_position *waiting_at,
		    struct attempts *attempts, enum mf_stop_result *stop_result)
{
	struct mf_take *take = &process->take;
	bool stops = !waiting_at ||
		     (attempts->wants_stop && mf_proc_thread_stop_is_unnoticed(&take->thread->proc, waiting_at));
	if (waiting_at && attempts->wants_stop)
		attempts->wants_stop = attempts->may_stop = false;
	if (stops) {
		enum mf_stop_result result = stop_and_copy(process, tracer, take);
		*stop_result = waiting_at ? MF_STOP_OK : result;
		if (result != MF_STOP_OK || mf_tracer_must_end(tracer))
			return false;
	} else if (!mf_take_copy_waiting(process, take, waiting_at)) {
		return false;
	}

	unsigned flags = (attempts->made < PICKY_ATTEMPTS ? MF_FINISH_MAY_RETRY : 0) |
			 (attempts->may_stop && attempts->made + 1 < MAX_ATTEMPTS ? MF_FINISH_MAY_STOP : 0) |
			 (attempts->may_drop ? MF_FINISH_MAY_DROP : 0);
	enum mf_outcome outcome = mf_take_finish(process, take, flags);
	attempts->wants_stop = outcome == MF_OUTCOME_NEEDS_STOP;
	attempts->dropped = outcome == MF_OUTCOME_DROP;
	if (outcome == MF_OUTCOME_AGAIN && stops)
		mf_sleep(RETRY_PAUSE << attempts->made);
	return outcome == MF_OUTCOME_DONE;
}

static bool is_in_reach(struct mf_process *process, struct mf_tracked_thread *thread, bool is_running, unsigned reach,
			bool is_first_look)
{
	if (!is_running)
		return reach & MF_REACH_WAITING;
	process->sample.running += is_first_look;
	return !is_first_look || !(reach & MF_REACH_BY_CPU_SHARE) ||
	       mf_cpu_share_is_due(&thread->cpu_share, thread->activity);
}

enum mf_reading mf_read_thread(struct mf_process *process, struct mf_tracer *tracer, struct mf_tracked_thread *thread,
			       unsigned reach)
{
	for (struct attempts attempts = { .may_stop = true, .may_drop = reach & MF_REACH_MAY_DROP };
	     attempts.made < MAX_ATTEMPTS && !mf_tracer_must_end(tracer); attempts.made++) {
		struct mf_position position;
		enum mf_look look = mf_thread_look(thread, reach & MF_REACH_WAITING, &position);
		if (look == MF_LOOK_GONE)
			return gone(process);
		if (!is_in_reach(process, thread, look == MF_LOOK_RUNNING, reach, !attempts.made))
			return MF_READING_SKIPPED;
		if (look == MF_LOOK_UNCHANGED)
			return MF_READING_DONE;
		if (look == MF_LOOK_NO_STACK)
			return read_without_stack(process, thread);

		enum mf_stop_result stop_result = MF_STOP_OK;
		mf_take_prepare(process, &process->take, thread);
		if (attempt(process, tracer, look == MF_LOOK_WAITING ? &position : NULL, &attempts, &stop_result))
			return MF_READING_DONE;
		if (stop_result != MF_STOP_OK)
			return fail_to_stop(process, thread, stop_result);
		if (attempts.dropped)
			return fail(process, thread, "a call was starting, and only unwinding could find its callers");
	}
	return fail(process, thread, "the thread kept changing while it was read");
}
