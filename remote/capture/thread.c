#include "capture/thread.h"

static struct mf_tracked_thread *create_thread(struct mf_live *live, pid_t tid)
{
	struct mf_tracked_thread *thread = mf_malloc(sizeof *thread);
	if (!thread)
		return NULL;
	*thread = (struct mf_tracked_thread){ .first_seen = mf_now(), .view.tid = tid };
	mf_proc_thread_init(&thread->proc, live, tid);
	mf_cpu_share_init(&thread->cpu_share, tid);
	return thread;
}

static void destroy_thread(struct mf_tracked_thread *thread)
{
	mf_proc_thread_deinit(&thread->proc);
	mf_vec_free(&thread->sites);
	mf_vec_free(&thread->identities);
	mf_vec_free(&thread->forecast.pages);
	free(thread->name);
	free(thread);
}

// Both lists are sorted. A thread that cannot be stored is left for the next listing.
bool mf_threads_set(struct mf_threads *threads, struct mf_live *live, const struct mf_tids *tids)
{
	typeof(threads->list) updated = { 0 };
	if (!mf_vec_reserve(&updated, tids->list.count))
		return false;
	struct mf_tracked_thread **old = threads->list.items;
	size_t next = 0;
	MF_EACH(tid, &tids->list) {
		while (next < threads->list.count && old[next]->proc.tid < *tid)
			destroy_thread(old[next++]);
		bool known = next < threads->list.count && old[next]->proc.tid == *tid;
		struct mf_tracked_thread *thread = known ? old[next++] : create_thread(live, *tid);
		if (thread)
			updated.items[updated.count++] = thread;
	}
	while (next < threads->list.count)
		destroy_thread(old[next++]);
	mf_vec_free(&threads->list);
	threads->list = updated;
	return updated.count == tids->list.count;
}

struct mf_error *mf_threads_update(struct mf_threads *threads, struct mf_live *live, bool *changed)
{
	*changed = threads->some_ended || mf_live_count_threads(live) != threads->list.count;
	if (!*changed)
		return NULL;
	threads->some_ended = false;
	struct mf_tids tids = { 0 };
	struct mf_error *error = mf_live_list_threads(live, &tids);
	if (!error && !mf_threads_set(threads, live, &tids))
		error = mf_error_no_memory();
	mf_vec_free(&tids.list);
	return error;
}

void mf_threads_clear(struct mf_threads *threads)
{
	MF_EACH(thread, &threads->list)
		destroy_thread(*thread);
	mf_vec_free(&threads->list);
}

static int compare_with_tid(const void *tid, const void *thread)
{
	return MF_COMPARE(*(const pid_t *)tid, (*(struct mf_tracked_thread *const *)thread)->proc.tid);
}

struct mf_tracked_thread *mf_threads_find(const struct mf_threads *threads, pid_t tid)
{
	struct mf_tracked_thread **found = threads->list.count ? bsearch(&tid, threads->list.items, threads->list.count,
									 sizeof(void *), compare_with_tid) :
								 NULL;
	return found ? *found : NULL;
}

enum mf_look mf_thread_look(struct mf_tracked_thread *thread, bool needs_stack, struct mf_position *ret)
{
	struct mf_activity activity;
	if (!mf_proc_thread_read_activity(&thread->proc, &activity))
		return MF_LOOK_GONE;
	if (thread->was_waiting && mf_activity_equal(activity, thread->activity) &&
	    (thread->stack_is_current || !needs_stack))
		return MF_LOOK_UNCHANGED;
	enum mf_run_state view = mf_proc_thread_read_position(&thread->proc, ret);
	thread->activity = activity;
	thread->was_waiting = view == MF_RUN_STATE_WAITING || view == MF_RUN_STATE_NO_STACK;
	thread->stack_is_current = false;
	switch (view) {
	case MF_RUN_STATE_WAITING:
		return MF_LOOK_WAITING;
	case MF_RUN_STATE_RUNNING:
		return MF_LOOK_RUNNING;
	case MF_RUN_STATE_NO_STACK:
		return MF_LOOK_NO_STACK;
	default:
		return MF_LOOK_GONE;
	}
}

bool mf_thread_has_run(struct mf_tracked_thread *thread)
{
	struct mf_activity activity;
	return !mf_proc_thread_read_activity(&thread->proc, &activity) ||
	       !mf_activity_equal(activity, thread->activity);
}
