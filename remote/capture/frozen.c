#include "capture/hold.h"

static struct mf_error *list_threads(struct mf_process *process, const struct mf_core_thread *threads, size_t count)
{
	struct mf_tids tids = { 0 };
	bool stored = true;
	for (size_t i = 0; i < count; i++)
		stored &= mf_vec_push(&tids.list, threads[i].tid);
	mf_vec_sort(&tids.list, mf_compare_tids);
	stored = stored && mf_threads_set(&process->threads, NULL, &tids);
	mf_vec_free(&tids.list);
	return stored ? NULL : mf_error_no_memory();
}

static int rank(const struct mf_thread *thread, pid_t pid)
{
	return thread->signal ? 0 : thread->tid == pid ? 1 : 2;
}

static int compare_threads(const void *left, const void *right, void *pid)
{
	const struct mf_thread *a = *(const struct mf_thread *const *)left;
	const struct mf_thread *b = *(const struct mf_thread *const *)right;
	int order = rank(a, *(pid_t *)pid) - rank(b, *(pid_t *)pid);
	return order ? order : MF_COMPARE(a->tid, b->tid);
}

struct mf_error *mf_dump_frozen(struct mf_process *process, pid_t tid, const struct mf_core_thread *threads,
				size_t count, struct mf_observer *observer)
{
	struct mf_error *error = list_threads(process, threads, count);
	if (error)
		return error;
	process->views.count = 0;
	for (const struct mf_core_thread *dumped = threads; dumped < threads + count; dumped++) {
		struct mf_tracked_thread *thread = mf_threads_find(&process->threads, dumped->tid);
		if (tid && dumped->tid != tid)
			continue;
		if (!mf_take_still(process, thread, &dumped->position))
			mf_view_without_stack(process, thread, MF_THREAD_STOPPED, "the thread cannot be read");
		thread->view.signal = dumped->signal;
		thread->view.has_fault_address = dumped->has_fault_address;
		thread->view.fault_address = dumped->fault_address;
		if (!mf_vec_push(&process->views, &thread->view))
			return mf_error_no_memory();
	}
	if (!process->views.count)
		return mf_error_new(MF_GONE, "there is no thread %d", tid);
	qsort_r(process->views.items, process->views.count, sizeof(void *), compare_threads, &process->target->pid);
	process->sample = (struct mf_sample){ .thread_count = process->views.count, .threads = process->views.items };
	observer->begin(observer);
	observer->while_held(observer);
	return NULL;
}
