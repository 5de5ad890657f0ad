#include "capture/hold.h"

#include "capture/by_kernel.h"
#include "capture/by_stop.h"
#include "capture/care.h"
#include "capture/hidden_wait.h"
#include "capture/live.h"

#include <pthread.h>
#include <sched.h>

// The first pass may stop a thread for its registers, which counts as running; the second confirms the stack.
#define WAITING_PASSES 2
// Threads that wake on a timer never all hold still.
#define MAX_HOLD_PASSES 3
#define TIME_TO_CATCH (50 * MF_MILLISECOND)
// How long the threads that have stopped are kept waiting for one that has not.
#define PATIENCE (50 * MF_MILLISECOND)
// Doubts that come of reading a thread for the first time, and that a second hold will not have.
#define BEGINNERS_DOUBTS \
	(MF_DOUBT_MISSED_STACK | MF_DOUBT_MISSED_OBJECTS | MF_DOUBT_NEW_CODE | MF_DOUBT_JIT_MAP_FOUND_LATE)
#define MAX_HOLDS 2
// Fewer are read in a moment, beside the time that the copier takes to load.
#define THREADS_WORTH_LOADING_BESIDE 32

enum member_state {
	UNREAD,
	CURRENT,  // the thread's stack from before the hold is still true
	COPIED,	  // the attempt has an instant of the hold
	STOPPING, // a stop is on its way
};

struct member {
	struct mf_tracked_thread *thread;
	enum member_state state;
	bool is_caught; // it was running, and nothing more is tried in this hold
	struct mf_stop stop;
	struct mf_attempt *attempt; // made when first needed
};

struct hold {
	struct mf_capture *capture;
	struct mf_observer *observer;
	MF_VEC(struct member) members;
	// The tracing thread may be replaced between any two steps, so progress is kept here.
	size_t waiting_reads, finished, running;
	int holds;
	bool wants_hold;
	bool has_loader;
	pthread_t loader;
};

static bool plan_attempt(struct hold *hold, struct member *member)
{
	if (!member->attempt)
		member->attempt = mf_calloc(1, sizeof *member->attempt);
	if (member->attempt)
		mf_attempt_plan(hold->capture, member->attempt, member->thread);
	return member->attempt != NULL;
}

static void request_stop(struct hold *hold, struct mf_tracer *tracer, struct member *member)
{
	member->thread->stack_generation = 0;
	member->is_caught = plan_attempt(hold, member);
	bool is_requested = member->is_caught && mf_request_stop(tracer, member->thread, &member->stop) == MF_STOP_OK;
	member->state = is_requested ? STOPPING : UNREAD;
}

// Only a stop keeps a thread from changing what the observer reads.
static bool prefers_stops(const struct hold *hold)
{
	return hold->observer->saw_run || !mf_kernel_get_ready(hold->capture);
}

static void catch_running(struct hold *hold, struct mf_tracer *tracer, struct member *member)
{
	struct mf_capture *capture = hold->capture;
	hold->running++;
	if (prefers_stops(hold) && !mf_why_not_stop(capture, member->thread, false)) {
		request_stop(hold, tracer, member);
		return;
	}
	member->thread->stack_generation = 0;
	member->is_caught = true;
	bool is_copied = capture->kernel.is_ready && plan_attempt(hold, member) &&
			 mf_capture_by_kernel(capture, member->attempt);
	member->state = is_copied ? COPIED : UNREAD;
	if (is_copied)
		mf_snapshot_close(&member->attempt->instant.snapshot);
}

// Gives true if the thread is not where we last saw it.
static bool catch_member(struct hold *hold, struct mf_tracer *tracer, struct member *member)
{
	struct mf_position position;
	bool is_known = member->state == COPIED || mf_thread_stack_is_current(member->thread, hold->capture->program);
	enum mf_look look = mf_thread_look(member->thread, !is_known, &position);
	if (look == MF_LOOK_UNCHANGED) {
		member->state = member->state == COPIED ? COPIED : CURRENT;
		return false;
	}
	member->state = UNREAD;
	if (look == MF_LOOK_RUNNING) {
		catch_running(hold, tracer, member);
		return true;
	}
	if (look != MF_LOOK_WAITING || !mf_reveal_wait(hold->capture, member->thread, &position) ||
	    !plan_attempt(hold, member))
		return false;
	mf_capture_waiting(hold->capture, member->attempt, &position, hold->capture->kernel.is_ready);
	if (!(member->attempt->doubts & MF_UNUSABLE))
		member->state = COPIED;
	mf_snapshot_close(&member->attempt->instant.snapshot);
	return true;
}

static bool may_stop(struct hold *hold, struct mf_tracked_thread *thread)
{
	struct mf_position position;
	if (mf_proc_thread_read_position(&thread->proc, &position) == MF_RUN_STATE_WAITING)
		return mf_thread_may_stop_in_wait(thread, &position);
	thread->stack_generation = 0;
	return !mf_why_not_stop(hold->capture, thread, false);
}

// A thread that keeps waking would change what the observer reads. If a stop would disturb the thread's wait, we wait
// for it to run; for one such thread only, since that one then has to stand still.
static void stop_restless(struct hold *hold, struct mf_tracer *tracer)
{
	struct mf_observer *observer = hold->observer;
	uint64_t deadline = mf_now() + TIME_TO_CATCH;
	MF_EACH(member, &hold->members) {
		if (!observer->must_hold(observer, member->thread) || may_stop(hold, member->thread))
			continue;
		bool has_chance;
		while (!(has_chance = may_stop(hold, member->thread)) && mf_now() < deadline)
			sched_yield();
		if (has_chance) {
			hold->running++;
			request_stop(hold, tracer, member);
		}
		break;
	}
	MF_EACH(member, &hold->members)
		if (observer->must_hold(observer, member->thread) && !member->is_caught &&
		    may_stop(hold, member->thread))
			request_stop(hold, tracer, member);
}

static void copy_when_stopped(struct hold *hold, struct mf_tracer *tracer, struct member *member)
{
	bool is_copied = mf_copy_when_stopped(hold->capture, tracer, member->attempt, &member->stop) == MF_STOP_OK;
	member->state = is_copied ? COPIED : UNREAD;
}

static void copy_all(struct hold *hold, struct mf_tracer *tracer)
{
	uint64_t deadline = mf_now() + MF_STOP_TIMEOUT;
	bool moved = true;
	for (int pass = 0; moved && pass < MAX_HOLD_PASSES && mf_now() < deadline; pass++) {
		moved = false;
		MF_EACH(member, &hold->members)
			if (!member->is_caught)
				moved |= catch_member(hold, tracer, member);
		MF_EACH(member, &hold->members)
			if (member->state == STOPPING &&
			    mf_stop_arrives(tracer, &member->stop, member->stop.requested_at + PATIENCE))
				copy_when_stopped(hold, tracer, member);
	}
}

// Does what can take milliseconds, while no thread is held.
static void prepare_for_running(struct hold *hold)
{
	MF_EACH(member, &hold->members) {
		struct mf_tracked_thread *thread = member->thread;
		if (thread->was_waiting || thread->has_ended)
			continue;
		if (prefers_stops(hold) && mf_why_not_stop(hold->capture, thread, true))
			mf_kernel_get_ready(hold->capture);
	}
}

static void hold_and_copy(struct hold *hold, struct mf_tracer *tracer)
{
	struct mf_observer *observer = hold->observer;
	hold->holds++;
	hold->wants_hold = false;
	hold->finished = hold->running = 0;
	MF_EACH(member, &hold->members)
		*member = (struct member){ .thread = member->thread, .attempt = member->attempt };
	prepare_for_running(hold);
	observer->before_hold(observer);
	stop_restless(hold, tracer);
	copy_all(hold, tracer);
	observer->during_hold(observer);
	MF_EACH(member, &hold->members)
		if (observer->saw_run && !member->stop.attached && mf_thread_has_run(member->thread))
			observer->saw_run(observer, member->thread);
	MF_EACH(member, &hold->members)
		if (member->state != STOPPING)
			mf_end_stop(hold->capture, tracer, &member->stop);
	// A thread that is on its way to a stop runs none of its own code, so its stack is still that of the hold.
	MF_EACH(member, &hold->members) {
		if (member->state == STOPPING) {
			copy_when_stopped(hold, tracer, member);
			mf_end_stop(hold->capture, tracer, &member->stop);
		}
	}
}

static void finish_member(struct hold *hold, struct mf_tracer *tracer, struct member *member)
{
	if (member->state == CURRENT)
		return;
	if (member->state == COPIED) {
		if (mf_attempt_judge(hold->capture, member->attempt, 0, true) == MF_ACCEPT)
			return;
		// A waiting thread is still where it was during the hold, and a lone thread has no other to agree with.
		hold->wants_hold |= member->attempt->way == MF_WAY_STOP && member->attempt->doubts & BEGINNERS_DOUBTS &&
				    hold->members.count > 1 && hold->holds < MAX_HOLDS;
	}
	mf_log(&hold->capture->program->notices->log, "thread %d is read by itself", member->thread->proc.tid);
	mf_read_live_thread(hold->capture, tracer, member->thread, MF_ANY_THREAD);
}

static void *load_copier(void *copier)
{
	mf_copier_refusal(copier);
	return NULL;
}

// The hold will want the copier for a running thread, so that is loaded while we read the waiting ones. The loader has
// all signals blocked, as the tracing thread has.
static void load_copier_early(struct hold *hold)
{
	struct mf_capture *capture = hold->capture;
	if (!hold->has_loader && capture->running && hold->members.count >= THREADS_WORTH_LOADING_BESIDE &&
	    !hold->observer->saw_run && mf_kernel_wants_load(capture))
		hold->has_loader = pthread_create(&hold->loader, NULL, load_copier, capture->kernel.copier) == 0;
}

static bool step(struct mf_tracer *tracer, void *arg)
{
	struct hold *hold = arg;
	struct member *members = hold->members.items;
	size_t count = hold->members.count;
	if (hold->waiting_reads < WAITING_PASSES * count) {
		mf_read_live_thread(hold->capture, tracer, members[hold->waiting_reads++ % count].thread,
				    MF_IF_WAITING);
		load_copier_early(hold);
	} else if (hold->holds && hold->finished < count) {
		finish_member(hold, tracer, &members[hold->finished++]);
	} else if (hold->wants_hold) {
		hold_and_copy(hold, tracer);
	} else {
		return false;
	}
	return true;
}

struct mf_error *mf_read_threads_together(struct mf_capture *capture, struct mf_tracked_thread *const *threads,
					  size_t count, struct mf_observer *observer)
{
	struct hold hold = { .capture = capture, .observer = observer, .wants_hold = true };
	if (!mf_vec_reserve(&hold.members, count))
		return mf_error_no_memory();
	for (size_t i = 0; i < count; i++)
		hold.members.items[hold.members.count++] = (struct member){ .thread = threads[i] };
	struct mf_error *error = mf_trace(step, &hold);
	if (hold.has_loader)
		pthread_join(hold.loader, NULL);
	// Each pass has counted a running thread again.
	capture->running = hold.running;
	MF_EACH(member, &hold.members) {
		if (member->attempt)
			mf_instant_free(&member->attempt->instant);
		free(member->attempt);
	}
	mf_vec_free(&hold.members);
	return error;
}
