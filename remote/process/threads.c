#include "process/threads.h"

#include <fcntl.h>
#include <unistd.h>

#define OTHER_DESCRIPTORS 48 // mostly libraries

static struct mf_listed_thread *create_thread(struct mf_live *live, pid_t tid)
{
	struct mf_listed_thread *thread = mf_malloc(sizeof *thread);
	if (!thread)
		return NULL;
	*thread = (struct mf_listed_thread){ .first_seen = mf_now() };
	mf_thread_init(&thread->tracked, live, tid);
	return thread;
}

struct mf_tracked_thread *mf_threads_twin(const struct mf_listed_thread *thread, struct mf_tracked_thread **twin)
{
	if (!*twin && (*twin = mf_malloc(sizeof **twin)))
		mf_thread_init(*twin, thread->tracked.proc.live, thread->tracked.proc.tid);
	return *twin;
}

static void destroy_twin(struct mf_tracked_thread *twin)
{
	if (twin)
		mf_thread_deinit(twin);
	free(twin);
}

static void destroy_thread(struct mf_listed_thread *thread)
{
	mf_thread_deinit(&thread->tracked);
	destroy_twin(thread->work.twin);
	destroy_twin(thread->surveyed);
	free(thread->name);
	free(thread);
}

// Both lists are sorted. A thread that cannot be stored is left for the next listing.
static void drop_ended(struct mf_threads *threads, struct mf_listed_thread *thread)
{
	if (!thread->work.pool.file)
		threads->last_caller_end = mf_now();
	destroy_thread(thread);
}

bool mf_threads_set(struct mf_threads *threads, struct mf_live *live, const struct mf_tids *tids)
{
	typeof(threads->list) updated = { 0 };
	if (!mf_vec_reserve(&updated, tids->list.count))
		return false;
	struct mf_listed_thread **old = threads->list.items;
	size_t next = 0;
	MF_EACH(tid, &tids->list) {
		while (next < threads->list.count && old[next]->tracked.proc.tid < *tid)
			drop_ended(threads, old[next++]);
		bool known = next < threads->list.count && old[next]->tracked.proc.tid == *tid;
		struct mf_listed_thread *thread = known ? old[next++] : create_thread(live, *tid);
		if (thread)
			updated.items[updated.count++] = thread;
	}
	while (next < threads->list.count)
		drop_ended(threads, old[next++]);
	mf_vec_free(&threads->list);
	threads->list = updated;
	return updated.count == tids->list.count;
}

// In a program with several threads, the kernel waits for milliseconds each time that it doubles the table of
// descriptors. So the table is grown in one step, and for a dump before our tracing thread starts.
static void make_room_for_descriptors(const struct mf_live *live, size_t thread_count)
{
	size_t wanted =
		MF_MIN(thread_count * MF_KEPT_FOR_A_THREAD + OTHER_DESCRIPTORS, (size_t)live->descriptors_to_keep);
	int fd = fcntl(live->target.thread_directory, F_DUPFD_CLOEXEC, (int)wanted);
	if (fd >= 0)
		close(fd);
}

struct mf_error *mf_threads_update(struct mf_threads *threads, struct mf_live *live, bool *changed)
{
	*changed = threads->is_outdated || mf_live_count_threads(live) != threads->list.count;
	if (!*changed)
		return NULL;
	threads->is_outdated = false;
	struct mf_tids tids = { 0 };
	struct mf_error *error = mf_live_list_threads(live, &tids);
	if (!threads->list.count)
		make_room_for_descriptors(live, tids.list.count);
	if (!error && !mf_threads_set(threads, live, &tids))
		error = mf_error_no_memory();
	mf_vec_free(&tids.list);
	return error;
}

void mf_threads_verify(struct mf_threads *threads, struct mf_live *live)
{
	struct mf_tids tids = { 0 };
	mf_error_free(mf_live_list_threads(live, &tids)); // the next update will meet the error again
	MF_EACH(tid, &tids.list)
		threads->is_outdated |= !mf_threads_find(threads, *tid);
	mf_vec_free(&tids.list);
}

void mf_threads_clear(struct mf_threads *threads)
{
	MF_EACH(thread, &threads->list)
		destroy_thread(*thread);
	mf_vec_free(&threads->list);
}

static int compare_with_tid(const void *tid, const void *thread)
{
	return MF_COMPARE(*(const pid_t *)tid, (*(struct mf_listed_thread *const *)thread)->tracked.proc.tid);
}

struct mf_listed_thread *mf_threads_find(const struct mf_threads *threads, pid_t tid)
{
	struct mf_listed_thread **found = threads->list.count ? bsearch(&tid, threads->list.items, threads->list.count,
									sizeof(void *), compare_with_tid) :
								NULL;
	return found ? *found : NULL;
}
