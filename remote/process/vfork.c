#include "process/vfork.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KCMP_MEMORY = 1 }; // KCMP_VM
// A child may take the CPU from its spawner before the spawner has begun to wait.
#define TIME_TO_WAIT (50 * MF_MILLISECOND)

static char *read_childs_file(pid_t child, const char *name)
{
	return mf_proc_read(AT_FDCWD, mf_process_path(child, name).text, NULL);
}

// On a crowded machine a new process spends much of its life waiting for its first turn.
static bool is_running(pid_t child)
{
	struct mf_proc_status status;
	char *schedule = mf_proc_read_status_of(child, &status) && status.state == 'R' ?
				 read_childs_file(child, "schedstat") :
				 NULL;
	const char *turns = schedule ? strrchr(schedule, ' ') : NULL;
	bool has_had_turn = turns && strtoul(turns, NULL, 10) > 0;
	free(schedule);
	return has_had_turn;
}

static bool is_newborn(pid_t child)
{
	char *stat = read_childs_file(child, "stat");
	uint64_t born_at = mf_proc_stat_start(stat);
	free(stat);
	return mf_clock(CLOCK_BOOTTIME) < born_at + TIME_TO_WAIT;
}

static bool has_made(const struct mf_live *live, pid_t tid, pid_t child)
{
	char *children = mf_proc_read(live->target.thread_directory, mf_thread_path(tid, "children").text, NULL);
	long listed = 0;
	for (char *next = children; next && (listed = strtol(next, &next, 10)) && listed != child;)
		;
	free(children);
	return listed == child;
}

static pid_t find_spawner(const struct mf_vforks *vforks, const struct mf_live *live, pid_t child)
{
	if (vforks->last_spawner && has_made(live, vforks->last_spawner, child))
		return vforks->last_spawner;
	struct mf_tids threads = { 0 };
	pid_t spawner = 0;
	mf_error_free(mf_live_list_threads(live, &threads)); // the next sample will meet the error again
	MF_EACH(tid, &threads.list)
		if (!spawner && has_made(live, *tid, child))
			spawner = *tid;
	mf_vec_free(&threads.list);
	return spawner;
}

bool mf_vforks_add(struct mf_vforks *vforks, const struct mf_live *live, pid_t child)
{
	if (child == live->target.pid || syscall(SYS_kcmp, live->reader, child, KCMP_MEMORY, 0, 0) != 0)
		return false;
	// clone can also make a child that shares the memory for good, while its parent goes on.
	pid_t spawner = find_spawner(vforks, live, child);
	struct mf_proc_status status;
	if (!spawner ||
	    !mf_proc_read_status(live->target.thread_directory, mf_thread_path(spawner, "status").text, &status) ||
	    status.state != 'D')
		return is_newborn(child);
	vforks->last_spawner = spawner;
	return !is_running(child) || mf_vec_push(&vforks->spawners.list, spawner);
}
