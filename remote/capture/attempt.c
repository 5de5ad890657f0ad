#include "capture/attempt.h"

#include "capture/kept_registers.h"
#include "instant/interpret.h"

#include <inttypes.h>

void mf_capture_begin_round(struct mf_capture *capture)
{
	capture->stop_ns.count = capture->running = 0;
	capture->kernel_wait_ns = 0;
}

void mf_capture_log_totals(const struct mf_capture *capture, struct mf_log *log)
{
	for (enum mf_way way = 0; way < MF_WAYS; way++)
		if (capture->attempts_by_way[way])
			mf_log(log, "in all, attempts %s: %" PRIu64, mf_way_text(way), capture->attempts_by_way[way]);
	for (unsigned bit = 0; bit < MF_MAX_DOUBTS; bit++)
		if (capture->attempts_by_doubt[bit])
			mf_log(log, "in all, doubted because %s: %" PRIu64, mf_doubts_text(1U << bit),
			       capture->attempts_by_doubt[bit]);
}

void mf_capture_free(struct mf_capture *capture)
{
	mf_instant_free(&capture->attempt.instant);
	mf_vec_free(&capture->stop_ns);
	mf_client_destroy(capture->kernel.client);
	mf_hints_free(&capture->kernel.hints);
	mf_stack_free(&capture->second_glimpse);
	mf_common_pages_free(&capture->common_pages);
	mf_vec_free(&capture->running_python.list);
	mf_map_free(&capture->call_sites, free);
}

void mf_attempt_plan(struct mf_capture *capture, struct mf_attempt *attempt, struct mf_tracked_thread *thread)
{
	attempt->thread = thread;
	attempt->doubts = 0;
	attempt->may_await_stop = attempt->awaits_stop = false;
	mf_instant_plan(&attempt->instant, capture->program, &thread->hints);
}

void mf_attempt_begin(struct mf_attempt *attempt, enum mf_way way, const struct mf_position *position,
		      enum mf_thread_state state)
{
	struct mf_tracked_thread *thread = attempt->thread;
	struct mf_instant *instant = &attempt->instant;
	attempt->way = way;
	thread->position = *position;
	thread->instants++;
	instant->tid = thread->proc.tid;
	instant->thread = (struct mf_captured_thread){ .inner_tid = thread->proc.inner_tid, .position = *position };
	instant->state = state;
	instant->uninterruptible = false;
}

void mf_attempt_begin_copy(struct mf_capture *capture, struct mf_attempt *attempt, enum mf_way way,
			   const struct mf_position *position, enum mf_thread_state state)
{
	mf_attempt_begin(attempt, way, position, state);
	mf_instant_copy_stack(&attempt->instant, capture->program);
}

bool mf_attempt_thread_has_run(struct mf_capture *capture, const struct mf_attempt *attempt)
{
	struct mf_tracked_thread *thread = attempt->thread;
	if (attempt->way != MF_WAY_QUEUED || !thread->proc.lacks_schedstat)
		return mf_thread_has_run(thread);
	// /proc then counts a turn on a CPU only at its end, so the copier has to say that none is under way.
	struct mf_thread_facts facts;
	struct mf_activity now;
	return !mf_client_find_thread(capture->kernel.client, thread->proc.tid, &facts) || facts.is_on_cpu ||
	       !mf_proc_thread_read_activity(&thread->proc, &now) ||
	       now.times_scheduled != thread->activity.times_scheduled;
}

static void interpret(struct mf_capture *capture, struct mf_attempt *attempt)
{
	struct mf_program *program = capture->program;
	struct mf_tracked_thread *thread = attempt->thread;
	struct mf_instant *instant = &attempt->instant;
	unsigned fetches = instant->snapshot.fetches;
	attempt->doubts |= mf_interpret_instant(program, instant, &thread->stack);
	// A snapshot that is still open has read on, which is sound only if the thread has waited all the while.
	if ((attempt->way == MF_WAY_PROC || attempt->way == MF_WAY_QUEUED) && instant->snapshot.fetches != fetches &&
	    mf_attempt_thread_has_run(capture, attempt))
		attempt->doubts |= MF_DOUBT_THREAD_RAN;
	if (instant->state == MF_THREAD_BLOCKED && program->purpose == MF_FOR_DUMP)
		mf_common_pages_learn(&capture->common_pages, &thread->hints.forecast);
	if (attempt->way == MF_WAY_STOP_IN_WAIT)
		mf_keep_registers(&thread->kept, instant);
}

static void note_decision(struct mf_capture *capture, const struct mf_attempt *attempt, int number,
			  enum mf_decision decision)
{
	static const char *const decisions[] = { [MF_ACCEPT] = "accepted",
						 [MF_RETRY] = "to be tried again",
						 [MF_RETRY_WITH_STOP] = "to be tried again with a stop",
						 [MF_DROP] = "dropped" };
	struct mf_log *log = &capture->program->notices->log;
	const struct mf_instant *instant = &attempt->instant;
	capture->attempts_by_way[attempt->way]++;
	for (mf_doubts rest = attempt->doubts; rest; rest &= rest - 1)
		capture->attempts_by_doubt[__builtin_ctz(rest)]++;
	if (attempt->way == MF_WAY_GLIMPSE) // a watch takes hundreds
		return;
	if (attempt->doubts)
		mf_log(log, "thread %d, attempt %d %s, %" PRIu64 " us ago: %s; doubt: %s", instant->tid, number + 1,
		       mf_way_text(attempt->way), (mf_now() - instant->time) / MF_MICROSECOND, decisions[decision],
		       mf_doubts_text(attempt->doubts));
	else if (capture->program->purpose == MF_FOR_DUMP)
		mf_log(log, "thread %d, attempt %d %s: %zu native and %zu Python frames", instant->tid, number + 1,
		       mf_way_text(attempt->way), instant->native.frames.count, instant->python.frames.count);
}

static bool stop_may_help(const struct mf_capture *capture, const struct mf_attempt *attempt)
{
	// A profile counts a gap, and promises not to stop threads. A dump is worth a stop, if care.h allows one.
	if (attempt->way == MF_WAY_INTERRUPT || attempt->way == MF_WAY_QUEUED)
		return capture->program->purpose == MF_FOR_DUMP;
	// The kernel gives a waiting thread's registers without a stop.
	return capture->kernel.is_ready ||
	       mf_thread_may_stop_in_wait(attempt->thread, &attempt->instant.thread.position);
}

enum mf_decision mf_attempt_judge(struct mf_capture *capture, struct mf_attempt *attempt, int number, bool may_stop)
{
	struct mf_program *program = capture->program;
	struct mf_tracked_thread *thread = attempt->thread;
	if (!(attempt->doubts & MF_UNUSABLE) && !attempt->awaits_stop)
		interpret(capture, attempt);
	// Reading so much outlasts any wait for a CPU.
	if (attempt->way == MF_WAY_QUEUED && attempt->doubts & MF_DOUBT_THREAD_RAN &&
	    mf_snapshot_size(&attempt->instant.snapshot) > MF_MAX_COPIED_STACK)
		attempt->doubts |= MF_DOUBT_BEYOND_COPY;
	may_stop =
		attempt->awaits_stop || (may_stop && attempt->doubts & mf_doubts_worth_a_stop(attempt->way, number) &&
					 stop_may_help(capture, attempt));
	enum mf_decision decision =
		mf_decide((struct mf_case){ attempt->way, program->purpose, number, may_stop, attempt->doubts });
	note_decision(capture, attempt, number, decision);
	if (decision == MF_ACCEPT && attempt->way == MF_WAY_PROC)
		thread->stack_generation = program->generation;
	if (decision == MF_DROP)
		mf_thread_lose_stack(thread, program, attempt->instant.state, mf_doubts_text(attempt->doubts));
	return decision;
}
