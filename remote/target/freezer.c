#include "target/freezer.h"

#include "target/cgroups.h"
#include "target/wait_channel.h"

static bool group_says(const char *hierarchy, const char *group, const char *file, const char *words)
{
	char *text = mf_read_cgroup_file(hierarchy, group, file);
	bool says = text && strstr(text, words);
	free(text);
	return says;
}

// Either file also counts a frozen ancestor.
static bool group_is_frozen(const char *controllers, char *group)
{
	if (*controllers)
		return strstr(controllers, "freezer") && group_says(controllers, group, "freezer.state", "FROZEN");
	// The second version of control groups is mounted at the top, or beside the hierarchies of the first.
	return group_says("", group, "cgroup.events", "frozen 1") ||
	       group_says("unified", group, "cgroup.events", "frozen 1");
}

bool mf_is_in_frozen_cgroup(const struct mf_live *live, pid_t tid)
{
	// From inside a container, another container's group is out of sight.
	return mf_any_cgroup(live->target.thread_directory, mf_thread_path(tid, "cgroup").text, group_is_frozen) ||
	       mf_read_wait_channel(live, tid) == MF_CHANNEL_FREEZER;
}
