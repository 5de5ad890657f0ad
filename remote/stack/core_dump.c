#include "stack/core_dump.h"

static struct mf_error *list_threads(struct mf_process *process)
{
	struct mf_tids tids = { 0 };
	bool stored = true;
	MF_EACH(thread, &process->core->notes.threads)
		stored &= mf_vec_push(&tids.list, thread->tid);
	mf_vec_sort(&tids.list, mf_compare_tids);
	stored = stored && mf_threads_set(&process->threads, NULL, &tids);
	mf_vec_free(&tids.list);
	return stored ? NULL : mf_error_no_memory();
}

struct mf_error *mf_process_open_core(const char *path, const char *executable, const char *sysroot, unsigned flags,
				      struct mf_process **ret)
{
	struct mf_process *process = mf_process_create(flags);
	if (!process)
		return mf_error_no_memory();
	struct mf_error *error = mf_core_open(path, executable, sysroot, &process->notices, &process->core);
	if (error) {
		mf_process_close(process);
		return error;
	}
	process->still = &process->core->still;
	error = mf_process_start(process, &process->still->target, ret);
	// So that the user hears of every file that is missing, and not of one more each time that they bring one.
	if (!error)
		MF_EACH(mapped, &process->modules.mapped)
			mf_module_load(mapped->module);
	return error;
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

struct mf_error *mf_dump_core(struct mf_process *process, pid_t tid, const struct mf_sample **ret)
{
	struct mf_error *error = list_threads(process);
	if (error)
		return error;
	process->views.count = 0;
	MF_EACH(dumped, &process->core->notes.threads) {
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
		return mf_error_new(MF_GONE, "the core has no thread %d", tid);
	qsort_r(process->views.items, process->views.count, sizeof(void *), compare_threads, &process->target->pid);
	process->sample = (struct mf_sample){ .thread_count = process->views.count, .threads = process->views.items };
	*ret = &process->sample;
	return NULL;
}
