// sample.c: one tick of a profile.
#include "stack/reader.h"

// A thread that starts as another ends leaves the count as it was, and is found only by a second listing.
#define MAX_LISTINGS 2

static bool is_listed(const struct mf_tids *tids, pid_t tid)
{
	MF_EACH(listed, &tids->list)
		if (*listed == tid)
			return true;
	return false;
}

// `candidates` is NULL if any thread may be running Python.
static unsigned reach_for(enum mf_mode mode, const struct mf_tids *candidates, const struct mf_tracked_thread *thread)
{
	if (mode == MF_MODE_CPU)
		return MF_REACH_RUNNING | MF_REACH_BY_CPU_SHARE;
	if (mode == MF_MODE_GIL && candidates && !is_listed(candidates, thread->task.inner_tid))
		return 0;
	return MF_REACH_RUNNING | MF_REACH_WAITING;
}

// How much of a wait for its stop the thread spent on a CPU.
static uint64_t spent_running(struct mf_tracked_thread *thread, uint64_t waited)
{
	struct mf_activity now;
	if (!waited || !mf_task_read_activity(&thread->task, &now) || thread->task.lacks_schedstat)
		return waited;
	return MF_MIN(waited, now.run_time - thread->activity.run_time);
}

static void read_new_threads(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode)
{
	struct mf_tids *candidates = &process->running_python;
	if (mode == MF_MODE_GIL && process->runtime &&
	    !process->runtime->ops->list_running(process->runtime, candidates))
		candidates = NULL;
	MF_EACH(entry, &process->threads.list) {
		struct mf_tracked_thread *thread = *entry;
		if (thread->looked_at_in == process->round || mf_tracer_must_end(tracer))
			continue;
		thread->looked_at_in = process->round;
		uint64_t waited = process->sample.kernel_wait_ns;
		enum mf_reading reading = mf_read_thread(process, tracer, thread, reach_for(mode, candidates, thread));
		if (mode == MF_MODE_CPU)
			process->sample.kernel_wait_ns =
				waited + spent_running(thread, process->sample.kernel_wait_ns - waited);
		if (reading == MF_READING_FAILED)
			thread->dropped_in = process->round;
		if (reading == MF_READING_DONE && thread->view.state != MF_THREAD_ZOMBIE &&
		    (mode != MF_MODE_GIL || thread->runs_python))
			thread->reported_in = process->round;
	}
}

struct mf_error *mf_process_sample(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode,
				   const struct mf_sample **ret)
{
	struct mf_error *error = mf_process_begin_round(process, MF_ROUND_SAMPLE);
	if (error)
		return error;
	read_new_threads(process, tracer, mode);
	for (int listing = 1; listing < MAX_LISTINGS && process->threads.some_ended && !mf_tracer_must_end(tracer);
	     listing++) {
		mf_error_free(mf_process_update_threads(process)); // the next round will meet it again
		read_new_threads(process, tracer, mode);
	}
	mf_process_end_round(process);
	*ret = &process->sample;
	return NULL;
}
