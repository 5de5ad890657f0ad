#include "process/vfork.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KCMP_MEMORY = 1 }; // KCMP_VM

bool mf_vforks_add(struct mf_vforks *vforks, const struct mf_live *live, pid_t child)
{
	return child != live->target.pid && syscall(SYS_kcmp, live->reader, child, KCMP_MEMORY, 0, 0) == 0 &&
	       mf_vec_push(&vforks->children.list, child);
}

static char *read_childs_file(pid_t child, const char *name)
{
	char path[sizeof "/proc/-2147483648/schedstat"];
	snprintf(path, sizeof path, "/proc/%d/%s", child, name);
	return mf_proc_read(AT_FDCWD, path, NULL);
}

// On a crowded machine a new process spends much of its life waiting for its first turn.
static bool is_running(pid_t child)
{
	char *stat = read_childs_file(child, "stat");
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	char *schedule = name_end && mf_starts_with(name_end, ") R") ? read_childs_file(child, "schedstat") : NULL;
	const char *turns = schedule ? strrchr(schedule, ' ') : NULL;
	bool has_had_turn = turns && strtoul(turns, NULL, 10) > 0;
	free(stat);
	free(schedule);
	return has_had_turn;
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

static pid_t find_spawner(const struct mf_vforks *vforks, const struct mf_live *live, const struct mf_threads *threads,
			  pid_t child)
{
	if (vforks->last_spawner && has_made(live, vforks->last_spawner, child))
		return vforks->last_spawner;
	MF_EACH(thread, &threads->list)
		if (has_made(live, (*thread)->tracked.proc.tid, child))
			return (*thread)->tracked.proc.tid;
	return 0;
}

void mf_vforks_find_spawners(struct mf_vforks *vforks, const struct mf_live *live, const struct mf_threads *threads)
{
	MF_EACH(child, &vforks->children.list) {
		pid_t spawner = is_running(*child) ? find_spawner(vforks, live, threads, *child) : 0;
		if (spawner && mf_vec_push(&vforks->spawners.list, spawner))
			vforks->last_spawner = spawner;
	}
}

void mf_vforks_free(struct mf_vforks *vforks)
{
	mf_vec_free(&vforks->children.list);
	mf_vec_free(&vforks->spawners.list);
}
