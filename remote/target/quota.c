#include "target/quota.h"

#include "base/util.h"
#include "target/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#define GROUPS "/sys/fs/cgroup"
#define THROTTLED "\nnr_throttled "

static bool was_throttled(const char *hierarchy, const char *group)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, GROUPS "/%s%s/cpu.stat", hierarchy, group);
	char *text = mf_proc_read(AT_FDCWD, path, NULL);
	const char *count = text ? strstr(text, THROTTLED) : NULL;
	bool has_count = count && strtoull(count + strlen(THROTTLED), NULL, 10) > 0;
	free(text);
	return has_count;
}

// A container may see its own group at the top, whatever the group's path.
static bool any_was_throttled(const char *hierarchy, char *group)
{
	for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
		*end = '\0';
		if (was_throttled(hierarchy, group))
			return true;
	}
	return false;
}

bool mf_own_cpu_quota_has_run_out(void)
{
	// Lines of "number:controllers:path". The first version of control groups has a directory for the controllers.
	char *text = mf_proc_read(AT_FDCWD, "/proc/self/cgroup", NULL);
	bool has_run_out = false;
	for (char *rest = text, *line; !has_run_out && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		has_run_out = line && any_was_throttled(controllers, line);
	}
	free(text);
	return has_run_out;
}
