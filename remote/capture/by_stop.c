#include "capture/by_stop.h"

#include "capture/care.h"
#include "target/quota.h"

#include <inttypes.h>

#define UNRESPONSIVE_PAUSE (5 * MF_SECOND)
// No copy takes so long.
#define LONG_HOLD (5 * MF_MILLISECOND)

enum mf_stop_result mf_request_stop(struct mf_tracer *tracer, struct mf_tracked_thread *thread, struct mf_stop *ret)
{
	*ret = (struct mf_stop){ 0 };
	if (thread->unresponsive_until && mf_now() < thread->unresponsive_until &&
	    mf_proc_thread_cpu_ticks(&thread->proc).user == thread->user_time)
		return MF_STOP_TIMED_OUT;
	return mf_stop_request(tracer, &thread->proc, ret);
}

static void copy(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position,
		 bool job_stopped)
{
	struct mf_program *program = capture->program;
	enum mf_thread_state state = position->syscall == MF_NO_SYSCALL ? MF_THREAD_RUNNING : MF_THREAD_BLOCKED;
	if (job_stopped)
		state = MF_THREAD_STOPPED;
	mf_attempt_begin_copy(capture, attempt, state == MF_THREAD_RUNNING ? MF_WAY_STOP : MF_WAY_STOP_IN_WAIT,
			      position, state);
	mf_instant_copy_runtimes(&attempt->instant, program);
	if (program->flags & MF_NO_CACHE)
		mf_instant_unwind_stopped(&attempt->instant, program);
	else
		mf_instant_copy_far_stack(&attempt->instant, program);
	mf_snapshot_close(&attempt->instant.snapshot);
	struct mf_tracked_thread *thread = attempt->thread;
	if ((thread->proc.syscall_errno || MF_SYSCALL_REWIND) && state != MF_THREAD_RUNNING)
		mf_remember_stop(&thread->last_stop, &thread->proc, position, attempt->instant.thread.stack);
}

enum mf_stop_result mf_copy_when_stopped(struct mf_capture *capture, struct mf_tracer *tracer,
					 struct mf_attempt *attempt, struct mf_stop *stop)
{
	struct mf_position position;
	enum mf_stop_result result = mf_stop_await(tracer, stop, stop->requested_at + MF_STOP_TIMEOUT, &position);
	if (result == MF_STOP_TIMED_OUT || (result == MF_STOP_OK && position.leaves_syscall))
		capture->kernel_wait_ns += mf_now() - stop->requested_at;
	if (result == MF_STOP_OK) {
		copy(capture, attempt, &position, stop->job_stopped);
		// Job control, or a signal for the thread itself, would have done the same.
		if (!stop->job_stopped && !stop->signal)
			mf_check_for_harm(capture, attempt->thread, &position);
	} else if (result == MF_STOP_TIMED_OUT) {
		attempt->thread->unresponsive_until = mf_now() + UNRESPONSIVE_PAUSE;
		attempt->thread->user_time = mf_proc_thread_cpu_ticks(&attempt->thread->proc).user;
	}
	return result;
}

void mf_end_stop(struct mf_capture *capture, struct mf_tracer *tracer, struct mf_stop *stop)
{
	uint64_t duration = mf_stop_release(tracer, stop);
	capture->longest_stop = MF_MAX(capture->longest_stop, duration);
	if (duration && mf_vec_reserve(&capture->stop_ns, capture->stop_ns.count + 1))
		capture->stop_ns.items[capture->stop_ns.count++] = duration;
}

void mf_warn_of_quota(struct mf_capture *capture)
{
	uint64_t longest = capture->longest_stop;
	capture->longest_stop = 0;
	if (longest < LONG_HOLD || capture->knows_of_quota || !mf_own_cpu_quota_has_run_out())
		return;
	capture->knows_of_quota = true;
	mf_notice(capture->program->notices,
		  "our own CPU quota runs out, and a thread that is stopped then stays so until the quota is renewed "
		  "(one stop took %" PRIu64 " ms): raise the quota, lower the rate, or use the kernel's copy",
		  longest / MF_MILLISECOND);
}

enum mf_stop_result mf_capture_by_stop(struct mf_capture *capture, struct mf_tracer *tracer, struct mf_attempt *attempt)
{
	struct mf_stop stop;
	enum mf_stop_result result = mf_request_stop(tracer, attempt->thread, &stop);
	if (result == MF_STOP_OK)
		result = mf_copy_when_stopped(capture, tracer, attempt, &stop);
	mf_end_stop(capture, tracer, &stop);
	return result;
}
