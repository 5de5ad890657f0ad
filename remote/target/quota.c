#include "target/quota.h"

#include "base/util.h"
#include "target/cgroups.h"

#include <fcntl.h>

#define THROTTLED "\nnr_throttled "

static bool was_throttled(const char *hierarchy, const char *group)
{
	char *text = mf_read_cgroup_file(hierarchy, group, "cpu.stat");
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
	return mf_any_cgroup(AT_FDCWD, "/proc/self/cgroup", any_was_throttled);
}
