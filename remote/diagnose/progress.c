#include "diagnose/progress.h"

// A waiting thread that we stop gives up its CPU for the stop, and again for its wait.
#define WAITS_FOR_A_STOP 2

static struct mf_last_run read_last_run(const struct mf_proc_thread *thread)
{
	return mf_read_last_run(thread->live->target.thread_directory, mf_thread_path(thread->tid, "sched").text);
}

static void read_thread(struct mf_progress *progress, struct mf_tracked_thread *tracked)
{
	struct mf_proc_thread *proc = &tracked->proc;
	struct mf_thread_progress thread = { .tid = proc->tid, .releases = proc->releases };
	if (!mf_proc_thread_read_activity(proc, &thread.activity))
		return;
	struct mf_last_run last_run = read_last_run(proc);
	char state = mf_proc_thread_state_and_cpu(proc, &thread.cpu);
	if (state && state != 'R' && !mf_proc_state_is_dead(state)) {
		thread.last_run = last_run;
		tracked->early_state = state;
		tracked->early_activity = thread.activity;
	}
	if (mf_vec_push(&progress->threads, thread) && thread.last_run.time)
		mf_task_clocks_want(&progress->clocks, thread.cpu);
}

void mf_progress_read(struct mf_progress *progress, const struct mf_findings *findings, pid_t tid)
{
	if (progress->read_at)
		return;
	MF_EACH(finding, &findings->list)
		if (!tid || finding->thread->proc.tid == tid)
			read_thread(progress, finding->thread);
	progress->read_at = mf_now();
}

// Whether the thread's stack is that of the wait in which it was before the dump.
static bool has_kept_waiting(const struct mf_thread_progress *before, const struct mf_tracked_thread *thread)
{
	uint64_t stops = thread->proc.releases - before->releases;
	if (!stops)
		return mf_activity_equal(before->activity, thread->activity);
	return read_last_run(&thread->proc).waits - before->last_run.waits <= WAITS_FOR_A_STOP * stops;
}

void mf_progress_attach(struct mf_progress *progress, struct mf_findings *findings)
{
	mf_task_clocks_finish(&progress->clocks);
	MF_EACH(finding, &findings->list)
		finding->thread->early_state = '\0';
	MF_EACH(before, &progress->threads) {
		struct mf_finding *finding = mf_findings_find(findings, before->tid);
		if (!finding || !finding->result.tid)
			continue;
		struct mf_thread *result = &finding->result;
		result->cpu_ns = finding->thread->proc.lacks_schedstat ? 0 : before->activity.run_time;
		result->switches = before->activity.times_scheduled;
		uint64_t now = mf_task_clock_at(&progress->clocks, before->cpu, progress->read_at);
		if (before->last_run.time && now > before->last_run.time && result->state != MF_THREAD_RUNNING &&
		    has_kept_waiting(before, finding->thread))
			result->idle_ns = now - before->last_run.time;
	}
}

void mf_progress_free(struct mf_progress *progress)
{
	mf_task_clocks_free(&progress->clocks);
	mf_vec_free(&progress->threads);
}
