// vfork.h: children that run in their parent's memory until they call exec, while the thread that made them waits.
// Their time on a CPU is charged to that thread. The kernel's clock does so by itself; this is for our own ticks.
#pragma once

#include "process/threads.h"

struct mf_vforks {
	struct mf_tids children; // that the caller has named since the last sample
	struct mf_tids spawners; // the threads whose children are running in this sample
	pid_t last_spawner;
};

// False unless the child runs in the process's memory.
bool mf_vforks_add(struct mf_vforks *vforks, const struct mf_live *live, pid_t child);
// Turns the children into their spawners.
void mf_vforks_find_spawners(struct mf_vforks *vforks, const struct mf_live *live, const struct mf_threads *threads);
void mf_vforks_free(struct mf_vforks *vforks);
