// sample.c: one tick of a profile.
#include "capture/by_kernel.h"
#include "capture/live.h"
#include "process/round.h"
#include "target/tracer.h"

#include <sched.h>

// A thread that starts as another ends leaves the count as it was, and is found only by a second listing.
#define MAX_LISTINGS 2

static bool is_listed(const struct mf_tids *tids, pid_t tid)
{
	MF_EACH(listed, &tids->list)
		if (*listed == tid)
			return true;
	return false;
}

// The threads that may hold a GIL; NULL if any thread may be wanted.
static const struct mf_tids *list_candidates(struct mf_process *process)
{
	struct mf_sampling *sampling = &process->sampling;
	if (sampling->mode != MF_MODE_GIL ||
	    !mf_runtimes_list_running(&process->program.runtimes, &sampling->running_python))
		return NULL;
	return &sampling->running_python;
}

// How much of a wait for its stop the thread spent on a CPU.
static uint64_t spent_running(struct mf_tracked_thread *thread, uint64_t waited)
{
	struct mf_activity now;
	if (!waited || !mf_proc_thread_read_activity(&thread->proc, &now) || thread->proc.lacks_schedstat)
		return waited;
	return MF_MIN(waited, now.run_time - thread->activity.run_time);
}

static void report(struct mf_process *process, struct mf_listed_thread *thread)
{
	const struct mf_stack *stack = &thread->tracked.stack;
	if (stack->result.state == MF_THREAD_ZOMBIE || (process->sampling.mode == MF_MODE_GIL && !stack->runs_python))
		return;
	thread->reported_in = process->round.number;
	if (process->program.flags & MF_CAUSES)
		mf_explain_thread(&process->sampling.causes, &process->capture, &thread->tracked, &thread->spells);
}

static void warn_of_queueing(struct mf_process *process)
{
	if (process->sampling.knows_of_queueing)
		return;
	process->sampling.knows_of_queueing = true;
	mf_notice(&process->notices,
		  "this kernel keeps no scheduler statistics, so a thread that queues for a CPU counts as running");
}

// NULL unless they are to be charged. A sample of GIL holders has none.
static struct mf_workers *workers_of(struct mf_process *process)
{
	return process->program.flags & MF_WORKERS && process->sampling.mode != MF_MODE_GIL ?
		       &process->sampling.workers :
		       NULL;
}

static void read_thread(struct mf_process *process, struct mf_tracer *tracer, struct mf_listed_thread *thread)
{
	struct mf_capture *capture = &process->capture;
	bool is_cpu_mode = process->sampling.mode == MF_MODE_CPU;
	uint64_t waited = capture->kernel_wait_ns;
	bool has_running_child = is_cpu_mode && is_listed(&process->sampling.vforks.spawners, thread->tracked.proc.tid);
	struct mf_workers *workers = workers_of(process);
	uint64_t instants = thread->tracked.instants;
	if (workers)
		mf_workers_look_before(workers, thread);
	enum mf_reading reading = mf_read_live_thread(
		capture, tracer, &thread->tracked, is_cpu_mode && !has_running_child ? MF_IF_RUNNING : MF_ANY_THREAD);
	capture->running += has_running_child;
	if (is_cpu_mode)
		capture->kernel_wait_ns = waited + spent_running(&thread->tracked, capture->kernel_wait_ns - waited);
	if (is_cpu_mode && reading == MF_READING_DONE && thread->tracked.proc.lacks_schedstat)
		warn_of_queueing(process);
	if (reading == MF_READING_DONE)
		report(process, thread);
	else if (reading == MF_READING_FAILED)
		thread->dropped_in = process->round.number;
	else if (reading == MF_READING_GONE)
		process->threads.is_outdated = true;
	if (workers && reading == MF_READING_DONE && thread->tracked.instants != instants &&
	    !mf_tracer_must_end(tracer))
		mf_workers_look_after(workers, thread);
}

static void read_threads(struct mf_process *process, struct mf_tracer *tracer, struct mf_listed_thread *const *threads,
			 size_t count)
{
	const struct mf_tids *candidates = list_candidates(process);
	size_t candidates_met = 0;
	if (workers_of(process))
		mf_workers_begin(workers_of(process), &process->capture, &process->threads);
	for (size_t i = 0; i < count && !mf_tracer_must_end(tracer); i++) {
		struct mf_listed_thread *thread = threads[i];
		if (candidates && !is_listed(candidates, thread->tracked.proc.inner_tid))
			continue;
		candidates_met++;
		if (thread->looked_at_in != process->round.number)
			read_thread(process, tracer, thread);
		thread->looked_at_in = process->round.number;
	}
	if (workers_of(process) && !mf_tracer_must_end(tracer))
		mf_workers_charge(workers_of(process));
	// A GIL holder is missing from our list of threads, so the list is out of date.
	process->threads.is_outdated |= candidates && candidates_met < candidates->list.count;
}

static void sample_all(struct mf_process *process, struct mf_tracer *tracer)
{
	struct mf_threads *threads = &process->threads;
	struct mf_sampling *sampling = &process->sampling;
	read_threads(process, tracer, threads->list.items, threads->list.count);
	for (int listing = 1; listing < MAX_LISTINGS && threads->is_outdated && !mf_tracer_must_end(tracer);
	     listing++) {
		mf_error_free(mf_round_update_threads(process)); // the next round will meet the error again
		read_threads(process, tracer, threads->list.items, threads->list.count);
	}
	if (sampling->mode != MF_MODE_GIL && !mf_tracer_must_end(tracer))
		mf_sleepers_regroup(&sampling->sleepers, threads, &process->program, sampling->mode == MF_MODE_WALL);
	else
		mf_sleepers_forget(&sampling->sleepers);
	mf_round_end(process, threads->list.items, threads->list.count);
}

static void sample_watched(struct mf_process *process, struct mf_tracer *tracer)
{
	const struct mf_sleepers *sleepers = &process->sampling.sleepers;
	read_threads(process, tracer, sleepers->watched.items, sleepers->watched.count);
	if (process->sampling.mode == MF_MODE_CPU) {
		mf_round_end(process, sleepers->watched.items, sleepers->watched.count);
		return;
	}
	MF_EACH(thread, &process->threads.list)
		if ((*thread)->sleep.is_sleeper)
			report(process, *thread);
	mf_round_end(process, process->threads.list.items, process->threads.list.count);
}

// The clock does not meet a thread that queues for a CPU, and a process is not idle for that.
static void count_running(struct mf_process *process)
{
	struct mf_position position;
	MF_EACH_IN(tid, process->sampling.harvester.runners) {
		struct mf_listed_thread *thread = mf_threads_find(&process->threads, *tid);
		process->capture.running += thread && mf_proc_thread_read_position(&thread->tracked.proc, &position) ==
							      MF_RUN_STATE_RUNNING;
	}
}

// If we have taken the CPU from the thread that was copied last, it would wait for all our unwinding.
static void make_way(struct mf_process *process, struct mf_copy *copy)
{
	while (copy && copy->next)
		copy = copy->next;
	const struct mf_thread_facts *facts = copy ? mf_copy_facts(copy) : NULL;
	struct mf_listed_thread *thread =
		facts && (int)facts->cpu == sched_getcpu() ? mf_threads_find(&process->threads, facts->tid) : NULL;
	if (thread && mf_affinity_look(&process->sampling.affinity, &thread->tracked.proc))
		mf_affinity_move(&process->sampling.affinity);
}

static void reap(struct mf_process *process, struct mf_harvest harvest)
{
	struct mf_workers *workers = process->program.flags & MF_WORKERS ? &process->sampling.workers : NULL;
	if (workers)
		mf_workers_begin(workers, &process->capture, &process->threads);
	mf_harvester_reap(&process->sampling.harvester, &process->capture, workers, harvest);
	const struct mf_harvester *harvester = &process->sampling.harvester;
	for (size_t i = 0; process->program.flags & MF_CAUSES && i < harvester->stacks_used; i++) {
		struct mf_stack *stack = &harvester->stacks.items[i];
		struct mf_listed_thread *thread = mf_threads_find(&process->threads, stack->result.tid);
		if (thread)
			mf_time_stack(stack, stack->result.time_ns, &thread->spells);
	}
}

static void sample_by_clock(struct mf_process *process, struct mf_harvest harvest)
{
	make_way(process, harvest.copies);
	// A thread that has replaced another leaves the count as it was, and its name will be asked for.
	for (struct mf_copy *copy = harvest.copies; copy; copy = copy->next)
		process->threads.is_outdated |= !mf_threads_find(&process->threads, mf_copy_facts(copy)->tid);
	if (process->threads.is_outdated)
		mf_error_free(mf_round_update_threads(process)); // the next round will meet the error again
	reap(process, harvest);
	count_running(process);
	mf_round_end_harvest(process);
	mf_kernel_update_order(&process->capture); // the stacks may have taught us of a runtime, or a library
}

static struct mf_error *sample(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode)
{
	struct mf_sampling *sampling = &process->sampling;
	struct mf_kernel_way *kernel = &process->capture.kernel;
	// The copies come first, so that the round learns of any exec that they follow.
	struct mf_harvest harvest = kernel->client ? mf_client_harvest(kernel->client) : (struct mf_harvest){ 0 };
	// A new thread that only waits for a pool is in no copy, and workers are charged before a second listing.
	if (process->program.flags & MF_WORKERS && sampling->workers.calls.by_whereabouts.count)
		mf_threads_verify(&process->threads, process->live);
	struct mf_error *error = mf_round_begin(process, MF_FOR_SAMPLE);
	kernel->wants_clock = mode == MF_MODE_CPU;
	if (error && mf_error_kind(error) == MF_GONE && harvest.copies) {
		mf_error_free(error); // the next sample will meet it again
		reap(process, harvest);
		mf_round_end_harvest(process);
		return NULL;
	}
	if (!error && mf_kernel_get_ready(&process->capture) && kernel->flags & MF_ORDER_BY_CLOCK) {
		sample_by_clock(process, harvest);
		return NULL;
	}
	mf_copies_free(harvest.copies);
	if (error) {
		mf_process_pause(process);
		return error;
	}
	if (mode != sampling->mode || process->program.generation != sampling->generation ||
	    sampling->vforks.spawners.list.count)
		mf_sleepers_forget(&sampling->sleepers);
	sampling->mode = mode;
	sampling->generation = process->program.generation;
	if (mf_sleepers_are_asleep(&sampling->sleepers, process->target->pid))
		sample_watched(process, tracer);
	else
		sample_all(process, tracer);
	return NULL;
}

struct mf_error *mf_process_sample(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode,
				   const struct mf_sample **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_error *error = mf_process_require(process, MF_TARGET_LIVE);
	if (error)
		return error;
	// Another process's thread may be stopped. An error now would make the caller print, or close this handle.
	if (mf_tracer_has_unreleased_thread(tracer))
		process->round.sample = (struct mf_sample){ 0 };
	else
		error = sample(process, tracer, mode);
	// Of many forks, most sleep on, and need no buffers for a copy.
	if (process->round.number == 1 && !process->capture.running)
		mf_snapshot_free(&process->capture.attempt.instant.snapshot);
	process->sampling.vforks.spawners.list.count = 0;
	process->notices.log.is_deferred = mf_tracer_has_unreleased_thread(tracer);
	return mf_round_deliver(process, failures, error, ret);
}

bool mf_process_charge_child(struct mf_process *process, pid_t child)
{
	return process->kind == MF_TARGET_LIVE && process->program.flags & MF_VFORK_CHILDREN &&
	       mf_vforks_add(&process->sampling.vforks, process->live, child);
}
