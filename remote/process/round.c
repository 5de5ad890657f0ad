// round.c: the start and the end of one dump or sample.
#include "process/process.h"

#define TIME_TO_EXEC (250 * MF_MILLISECOND) // after vfork

struct mf_error *mf_error_not_running(void)
{
	return mf_error_new(MF_UNSUPPORTED, "that takes a process that is running, not a core or a host");
}

struct mf_error *mf_process_update_threads(struct mf_process *process)
{
	bool changed;
	struct mf_error *error = mf_threads_update(&process->threads, &process->live, &changed);
	if (changed)
		mf_sleepers_forget(&process->sleepers);
	if (error)
		return error;
	if (changed && process->round > 1) // new threads have new stacks
		mf_process_find_new_code(process, MF_SUSPICION_WEAK);
	if (process->runtime)
		process->runtime->ops->prepare(process->runtime, changed);
	return NULL;
}

static struct mf_error *catch_up(struct mf_process *process)
{
	struct mf_error *error = NULL;
	uint64_t now = mf_now();
	bool is_due = now >= process->mappings_expire;
	if (process->live.exec_unfinished || !mf_live_same_program(&process->live) ||
	    ((is_due || now - process->image_since < TIME_TO_EXEC) && mf_live_left_parents_program(&process->live))) {
		error = mf_live_bind_program(&process->live);
		if (!error)
			error = mf_process_start_image(process);
	} else if (is_due) {
		error = mf_process_refresh_code(process);
	}
	return error ? error : mf_process_update_threads(process);
}

struct mf_error *mf_process_begin_round(struct mf_process *process, enum mf_round_kind kind)
{
	if (process->frozen)
		return mf_error_not_running();
	if (process->sites.keeps_generated_pcs != (kind == MF_ROUND_DUMP))
		mf_process_outdate_views(process);
	process->sites.keeps_generated_pcs = kind == MF_ROUND_DUMP;
	process->modules.debug_search.in_haste = kind == MF_ROUND_SAMPLE;
	process->round++;
	process->views.count = process->stops.count = 0;
	process->sample = (struct mf_sample){ 0 };
	struct mf_error *error = catch_up(process);
	// An exec in the middle of that looks like the end of the process.
	if (error && mf_error_kind(error) == MF_GONE && process->live.memory >= 0) {
		mf_error_free(error);
		error = catch_up(process);
	}
	return error;
}

static void report(struct mf_process *process, const struct mf_tracked_thread *thread)
{
	if (mf_vec_push(&process->views, &thread->view) && thread->proc.tid == process->target->pid) {
		// Ids wrap around, so the main thread's need not be the lowest.
		const struct mf_thread **views = process->views.items;
		memmove(views + 1, views, (process->views.count - 1) * sizeof(void *));
		views[0] = &thread->view;
	}
}

void mf_process_count_stop(struct mf_process *process, uint64_t duration)
{
	if (duration && mf_vec_reserve(&process->stops, process->stops.count + 1))
		process->stops.items[process->stops.count++] = duration;
}

bool mf_process_end_round(struct mf_process *process, struct mf_tracked_thread *const *threads, size_t count)
{
	bool began_in_exec = process->live.exec_unfinished && !process->target->entry_point;
	bool sound = mf_live_same_program(&process->live) && !began_in_exec;
	process->dropped.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct mf_tracked_thread *thread = threads[i];
		if (thread->reported_in == process->round && sound) {
			report(process, thread);
		} else if (thread->reported_in == process->round || thread->dropped_in == process->round) {
			if (!sound)
				mf_view_without_stack(process, thread, thread->view.state,
						      "the process ended or called exec");
			if (!mf_vec_push(&process->dropped, &thread->view))
				break;
		}
	}
	struct mf_sample *sample = &process->sample;
	sample->threads = process->views.items;
	sample->thread_count = process->views.count;
	sample->dropped_threads = process->dropped.items;
	sample->dropped = process->dropped.count;
	sample->stop_ns = process->stops.items;
	sample->stop_count = process->stops.count;
	return sound;
}
