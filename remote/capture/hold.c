// hold.c: all threads at one instant.
//
// The waiting threads are read first, while the rest run on. Then the running ones are stopped
// together and copied, and the waiting ones are checked not to have run. What could not be finished
// from that instant is read again by itself.
#include "capture/hold.h"

#include "capture/live.h"

#include <sched.h>

// The first pass may stop a thread for its registers, which counts as running; the second confirms it.
#define WAITING_PASSES 2
// Threads that wake on a timer never all hold still.
#define MAX_HOLD_ROUNDS 3
#define MAX_DUMP_ATTEMPTS 5
#define TIME_TO_CATCH (50 * MF_MILLISECOND)

struct member {
	struct mf_tracked_thread *thread;
	struct mf_stop stop;
	bool stop_tried, awaited;
	struct mf_take *take;
	bool copied;  // the take is of the instant
	bool settled; // the view is
};

struct dump {
	struct mf_process *process;
	struct mf_observer *observer;
	MF_VEC(struct member) members;
	// The tracing thread may be replaced at any point, so progress is kept here.
	size_t waiting_reads, finished;
	bool held;
};

static bool prepare_take(struct mf_process *process, struct member *member)
{
	if (!member->take)
		member->take = mf_calloc(1, sizeof *member->take);
	if (member->take)
		mf_take_prepare(process, member->take, member->thread);
	return member->take != NULL;
}

static void request_stop(struct mf_process *process, struct mf_tracer *tracer, struct member *member)
{
	member->copied = member->settled = member->thread->stack_is_current = false;
	member->stop_tried = prepare_take(process, member);
	member->awaited = member->stop_tried && mf_request_stop(tracer, member->thread, &member->stop) != MF_STOP_OK;
}

// Gives true if the thread is not where we last saw it.
static bool catch_member(struct mf_process *process, struct mf_tracer *tracer, struct member *member)
{
	struct mf_position position;
	enum mf_look look = mf_thread_look(member->thread, !member->copied, &position);
	member->settled = look == MF_LOOK_UNCHANGED && !member->copied;
	if (look == MF_LOOK_UNCHANGED)
		return false;
	member->copied = false;
	if (look == MF_LOOK_RUNNING) {
		request_stop(process, tracer, member);
		return true;
	}
	if (look != MF_LOOK_WAITING || !prepare_take(process, member))
		return false;
	member->copied = mf_take_copy_waiting(process, member->take, &position);
	mf_snapshot_close(&member->take->snapshot);
	return true;
}

static bool would_notice_stop(struct mf_proc_thread *proc)
{
	struct mf_position position;
	return mf_proc_thread_read_position(proc, &position) == MF_RUN_STATE_WAITING &&
	       !mf_proc_thread_stop_is_unnoticed(proc, &position);
}

// A thread that keeps waking would change what is read during the hold. If a stop would disturb its wait, we wait for
// it to run; for one such thread only, since that then has to stand still.
static void stop_restless(struct dump *dump, struct mf_tracer *tracer)
{
	uint64_t deadline = mf_now() + TIME_TO_CATCH;
	MF_EACH(member, &dump->members) {
		struct mf_proc_thread *proc = &member->thread->proc;
		struct mf_position position;
		if (!member->thread->must_be_held || !would_notice_stop(proc))
			continue;
		enum mf_run_state view;
		while ((view = mf_proc_thread_read_position(proc, &position)) == MF_RUN_STATE_WAITING &&
		       mf_now() < deadline)
			sched_yield();
		if (view == MF_RUN_STATE_RUNNING)
			request_stop(dump->process, tracer, member);
		break;
	}
	MF_EACH(member, &dump->members)
		if (member->thread->must_be_held && !member->stop_tried && !would_notice_stop(&member->thread->proc))
			request_stop(dump->process, tracer, member);
}

static void hold_and_copy(struct dump *dump, struct mf_tracer *tracer)
{
	stop_restless(dump, tracer);
	uint64_t deadline = mf_now() + MF_STOP_TIMEOUT;
	bool moved = true;
	for (int round = 0; moved && round < MAX_HOLD_ROUNDS && mf_now() < deadline; round++) {
		moved = false;
		MF_EACH(member, &dump->members)
			if (!member->stop_tried)
				moved |= catch_member(dump->process, tracer, member);
		MF_EACH(member, &dump->members) {
			if (!member->stop_tried || member->awaited)
				continue;
			member->awaited = true;
			member->copied = mf_copy_when_stopped(dump->process, tracer, member->take, &member->stop,
							      deadline) == MF_STOP_OK;
		}
	}
	dump->observer->while_held(dump->observer);
	MF_EACH(member, &dump->members) {
		member->thread->must_be_held = false;
		member->thread->ran_during_hold =
			dump->process->wants && !member->stop.arrived && mf_thread_has_run(member->thread);
	}
	MF_EACH(member, &dump->members)
		mf_process_count_stop(dump->process, mf_stop_release(tracer, &member->stop));
}

static void finish_member(struct mf_process *process, struct mf_tracer *tracer, struct member *member)
{
	if (member->settled ||
	    (member->copied &&
	     mf_take_finish(process, member->take, MF_FINISH_MAY_RETRY | MF_FINISH_MAY_STOP) == MF_OUTCOME_DONE) ||
	    mf_read_thread(process, tracer, member->thread, MF_REACH_WAITING) != MF_READING_GONE)
		member->thread->reported_in = process->round;
}

static bool step(struct mf_tracer *tracer, void *arg)
{
	struct dump *dump = arg;
	struct member *members = dump->members.items;
	size_t count = dump->members.count;
	if (dump->waiting_reads < WAITING_PASSES * count) {
		mf_read_thread(dump->process, tracer, members[dump->waiting_reads++ % count].thread, MF_REACH_WAITING);
	} else if (!dump->held) {
		dump->observer->begin(dump->observer);
		hold_and_copy(dump, tracer);
		dump->held = true;
	} else if (dump->finished < count) {
		finish_member(dump->process, tracer, &members[dump->finished++]);
	} else {
		return false;
	}
	return true;
}

static struct mf_error *dump_once(struct mf_process *process, pid_t tid, struct mf_observer *observer)
{
	struct mf_error *error = mf_process_begin_round(process, MF_ROUND_DUMP);
	if (error)
		return error;
	struct dump dump = { .process = process, .observer = observer };
	if (!mf_vec_reserve(&dump.members, process->threads.list.count))
		return mf_error_no_memory();
	MF_EACH(thread, &process->threads.list)
		if (!tid || (*thread)->proc.tid == tid)
			dump.members.items[dump.members.count++] = (struct member){ .thread = *thread };
	error = mf_trace(step, &dump);
	MF_EACH(member, &dump.members) {
		if (member->take)
			mf_take_free(member->take);
		free(member->take);
	}
	mf_vec_free(&dump.members);
	return error;
}

struct mf_error *mf_dump_live(struct mf_process *process, pid_t tid, struct mf_observer *observer)
{
	for (int attempt = 0; attempt < MAX_DUMP_ATTEMPTS; attempt++) {
		if (attempt) // an exec takes a while
			mf_sleep(MF_MILLISECOND << attempt);
		struct mf_error *error = dump_once(process, tid, observer);
		if (error)
			return error;
		if (!mf_process_end_round(process, process->threads.list.items, process->threads.list.count))
			continue;
		if (process->sample.thread_count)
			return NULL;
		if (tid)
			return mf_error_new(MF_GONE, "process %d has no thread %d", process->target->pid, tid);
	}
	return mf_error_new(MF_GONE, "process %d is ending, or keeps replacing its program", process->target->pid);
}
