// roster.h: finds a profile's processes and threads by what identifies them, and adds those that are new.
#pragma once

#include "profile/profile.h"

// It knows only what was added through it.
struct roster {
	struct profile *profile;
	void *process_tree, *thread_tree;
};

// The index of the process with that host, pid and command. A new one is a copy of `info`, with no ticks.
size_t roster_process(struct roster *roster, const struct process_info *info);
// The index of the thread with that process, id and name. Ids alone would not do, since the kernel uses them again.
size_t roster_thread(struct roster *roster, size_t process, pid_t tid, const char *name);
// Leaves the profile alone.
void roster_free(struct roster *roster);
