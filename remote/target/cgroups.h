// cgroups.h: the control groups that a thread is in, and their files.
#pragma once

#include <stdbool.h>

// Whether `test` holds for a group in `path`, a file such as /proc/self/cgroup. In the first version of control groups,
// `controllers` names the group's hierarchy; in the second it is empty. `test` may change the text of `group`.
bool mf_any_cgroup(int directory, const char *path, bool (*test)(const char *controllers, char *group));
// To be freed; NULL if the file cannot be read.
char *mf_read_cgroup_file(const char *hierarchy, const char *group, const char *file);
