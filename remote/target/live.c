#include "target/live.h"

#include "target/visibility.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// Another sampler holds a thread for microseconds; a debugger stays.
#define TRACER_CHECKS 20
#define TRACER_CHECK_PAUSE MF_MILLISECOND
#define DIRECTORY_OWN_LINKS 2

struct mf_thread_path mf_thread_path(pid_t tid, const char *name)
{
	struct mf_thread_path path;
	snprintf(path.text, sizeof path.text, "%d/%s", tid, name);
	return path;
}

int mf_live_open_thread_file(const struct mf_live *live, pid_t tid, const char *name, int flags)
{
	return mf_opened(openat(live->target.thread_directory, mf_thread_path(tid, name).text, flags | O_CLOEXEC));
}

int mf_compare_tids(const void *a, const void *b)
{
	return MF_COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

// Gives 0 or an errno value.
static int list_threads(const struct mf_live *live, struct mf_tids *ret)
{
	int fd = mf_opened(openat(live->target.thread_directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	DIR *directory = fd < 0 ? NULL : MF_ALLOCATING(fdopendir(fd));
	if (!directory) {
		int reason = errno;
		if (fd >= 0)
			close(fd);
		return reason;
	}
	bool stored = true;
	ret->list.count = 0;
	for (const struct dirent *entry; stored && (entry = readdir(directory));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		stored = tid <= 0 || mf_vec_push(&ret->list, tid);
	}
	closedir(directory);
	mf_vec_sort(&ret->list, mf_compare_tids);
	return stored ? 0 : ENOMEM;
}

struct mf_error *mf_live_explain_unlisted_threads(const struct mf_live *live)
{
	struct mf_tids tids = { 0 };
	int reason = list_threads(live, &tids);
	bool lists_any = tids.list.count > 0;
	mf_vec_free(&tids.list);
	if (lists_any)
		return NULL;
	// The threads are counted after the listing, since the process may be ending.
	struct mf_proc_status leader;
	if (!mf_proc_read_status(live->target.thread_directory, "../status", &leader))
		return (reason == ENOENT || reason == EPERM) && mf_live_count_threads(live) ?
			       mf_process_is_hidden(live->target.pid) :
			       NULL;
	if (!mf_proc_state_is_dead(leader.state) || leader.threads <= 1)
		return NULL;
	return mf_error_new(MF_UNSUPPORTED,
			    "the main thread of process %d has ended, and this kernel's /proc then lists no other",
			    live->target.pid);
}

struct mf_error *mf_live_ended(const struct mf_live *live)
{
	struct mf_error *error = mf_live_explain_unlisted_threads(live);
	return error ? error : mf_error_new(MF_GONE, "process %d has ended", live->target.pid);
}

struct mf_error *mf_live_list_threads(const struct mf_live *live, struct mf_tids *ret)
{
	int reason = list_threads(live, ret);
	if (reason == ENOENT || reason == ESRCH)
		return mf_live_ended(live);
	return reason ? mf_error_os(reason, "list the threads") : NULL;
}

size_t mf_live_count_threads(const struct mf_live *live)
{
	struct stat status;
	return fstat(live->target.thread_directory, &status) == 0 ? status.st_nlink - DIRECTORY_OWN_LINKS : 0;
}

bool mf_live_try_reader(struct mf_live *live, pid_t tid, struct mf_proc_status *ret)
{
	if (!mf_proc_read_status(live->target.thread_directory, mf_thread_path(tid, "status").text, ret) ||
	    !ret->has_memory)
		return false;
	live->reader = tid;
	return true;
}

bool mf_live_find_reader(struct mf_live *live, struct mf_proc_status *ret)
{
	bool found = mf_live_try_reader(live, live->target.pid, ret);
	struct mf_tids tids = { 0 };
	if (!found)
		mf_error_free(mf_live_list_threads(live, &tids));
	for (size_t i = 0; !found && i < tids.list.count; i++)
		found = mf_live_try_reader(live, tids.list.items[i], ret);
	mf_vec_free(&tids.list);
	return found;
}

uint64_t mf_live_read_flags(const struct mf_live *live)
{
	return mf_proc_read_stat(live->target.thread_directory, "../stat", MF_STAT_FLAGS);
}

bool mf_live_left_parents_program(const struct mf_live *live)
{
	return live->may_share_program && !(mf_live_read_flags(live) & MF_FORKED_WITHOUT_EXEC);
}

bool mf_live_same_program(const struct mf_live *live)
{
	return mf_witness_sees_program(&live->witness);
}

pid_t mf_live_find_debugger(const struct mf_live *live)
{
	struct mf_proc_status status;
	for (int check = 0; check < TRACER_CHECKS; check++) {
		if (!mf_proc_read_status(live->target.thread_directory, mf_thread_path(live->reader, "status").text,
					 &status) ||
		    !status.tracer)
			return 0;
		mf_sleep(TRACER_CHECK_PAUSE);
	}
	return status.tracer;
}
