#include "target/freezer.h"

#include "target/wait_channel.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

static bool group_says(const char *hierarchy, const char *group, const char *file, const char *words)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "/sys/fs/cgroup/%s%s/%s", hierarchy, group, file);
	char *text = mf_proc_read(AT_FDCWD, path, NULL);
	bool says = text && strstr(text, words);
	free(text);
	return says;
}

// Either file also counts a frozen ancestor.
static bool group_is_frozen(const char *controllers, const char *group)
{
	if (*controllers)
		return strstr(controllers, "freezer") && group_says(controllers, group, "freezer.state", "FROZEN");
	// The second version of control groups is mounted at the top, or beside the hierarchies of the first.
	return group_says("", group, "cgroup.events", "frozen 1") ||
	       group_says("unified", group, "cgroup.events", "frozen 1");
}

bool mf_is_in_frozen_cgroup(const struct mf_live *live, pid_t tid)
{
	// Lines of "number:controllers:path".
	char *text = mf_proc_read(live->target.thread_directory, mf_thread_path(tid, "cgroup").text, NULL);
	bool is_frozen = false;
	for (char *rest = text, *line; !is_frozen && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		is_frozen = line && group_is_frozen(controllers, line);
	}
	free(text);
	// From inside a container, another container's group is out of sight.
	return is_frozen || mf_read_wait_channel(live, tid) == MF_CHANNEL_FREEZER;
}
