// sample.c: one tick of a profile.
#include "capture/live.h"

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
static const struct mf_tids *list_candidates(struct mf_process *process, enum mf_mode mode)
{
	struct mf_runtime *runtime = process->runtime;
	process->running_python.list.count = 0;
	if (mode != MF_MODE_GIL || (runtime && !runtime->ops->list_running(runtime, &process->running_python)))
		return NULL;
	return &process->running_python;
}

// How much of a wait for its stop the thread spent on a CPU.
static uint64_t spent_running(struct mf_tracked_thread *thread, uint64_t waited)
{
	struct mf_activity now;
	if (!waited || !mf_proc_thread_read_activity(&thread->proc, &now) || thread->proc.lacks_schedstat)
		return waited;
	return MF_MIN(waited, now.run_time - thread->activity.run_time);
}

static void report(struct mf_process *process, struct mf_tracked_thread *thread, enum mf_mode mode)
{
	if (thread->view.state != MF_THREAD_ZOMBIE && (mode != MF_MODE_GIL || thread->runs_python))
		thread->reported_in = process->round;
}

static void read_threads(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode,
			 struct mf_tracked_thread *const *threads, size_t count)
{
	const struct mf_tids *candidates = list_candidates(process, mode);
	size_t candidates_met = 0;
	unsigned reach = MF_REACH_MAY_DROP | (mode == MF_MODE_CPU ? MF_REACH_BY_CPU_SHARE : MF_REACH_WAITING);
	for (size_t i = 0; i < count && !mf_tracer_must_end(tracer); i++) {
		struct mf_tracked_thread *thread = threads[i];
		if (candidates && !is_listed(candidates, thread->proc.inner_tid))
			continue;
		candidates_met++;
		if (thread->looked_at_in == process->round)
			continue;
		thread->looked_at_in = process->round;
		uint64_t waited = process->sample.kernel_wait_ns;
		enum mf_reading reading = mf_read_thread(process, tracer, thread, reach);
		if (mode == MF_MODE_CPU)
			process->sample.kernel_wait_ns =
				waited + spent_running(thread, process->sample.kernel_wait_ns - waited);
		if (reading == MF_READING_FAILED)
			thread->dropped_in = process->round;
		if (reading == MF_READING_DONE)
			report(process, thread, mode);
	}
	// It has taken the place of one that we passed over.
	process->threads.some_ended |= candidates && candidates_met < candidates->list.count;
}

static void sample_all(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode)
{
	struct mf_threads *threads = &process->threads;
	read_threads(process, tracer, mode, threads->list.items, threads->list.count);
	for (int listing = 1; listing < MAX_LISTINGS && threads->some_ended && !mf_tracer_must_end(tracer); listing++) {
		mf_error_free(mf_process_update_threads(process)); // the next round will meet it again
		read_threads(process, tracer, mode, threads->list.items, threads->list.count);
	}
	if (mode != MF_MODE_GIL && !mf_tracer_must_end(tracer))
		mf_sleepers_regroup(&process->sleepers, threads, mode == MF_MODE_WALL);
	else
		mf_sleepers_forget(&process->sleepers);
	mf_process_end_round(process, threads->list.items, threads->list.count);
}

// A reading may have us forget the sleepers, but leaves their list where it is.
static void sample_watched(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode)
{
	struct mf_tracked_thread *const *watched = process->sleepers.watched.items;
	size_t count = process->sleepers.watched.count;
	read_threads(process, tracer, mode, watched, count);
	if (mode == MF_MODE_CPU) {
		mf_process_end_round(process, watched, count);
		return;
	}
	MF_EACH(thread, &process->threads.list)
		if ((*thread)->sleep.is_sleeper)
			report(process, *thread, mode);
	mf_process_end_round(process, process->threads.list.items, process->threads.list.count);
}

struct mf_error *mf_process_sample(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode,
				   const struct mf_sample **ret)
{
	struct mf_error *error = mf_process_begin_round(process, MF_ROUND_SAMPLE);
	if (error)
		return error;
	if (mode != process->mode)
		mf_sleepers_forget(&process->sleepers);
	process->mode = mode;
	if (mf_sleepers_are_asleep(&process->sleepers, process->target->pid))
		sample_watched(process, tracer, mode);
	else
		sample_all(process, tracer, mode);
	*ret = &process->sample;
	return NULL;
}
