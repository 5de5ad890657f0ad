#include "target/cgroups.h"

#include "base/util.h"
#include "target/procfs.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

bool mf_any_cgroup(int directory, const char *path, bool (*test)(const char *controllers, char *group))
{
	// Lines of "number:controllers:group".
	char *text = mf_proc_read(directory, path, NULL);
	bool holds = false;
	for (char *rest = text, *line; !holds && (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		holds = line && test(controllers, line);
	}
	free(text);
	return holds;
}

char *mf_read_cgroup_file(const char *hierarchy, const char *group, const char *file)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "/sys/fs/cgroup/%s%s/%s", hierarchy, group, file);
	return mf_proc_read(AT_FDCWD, path, NULL);
}
