// vfork.h: children that run in their parent's memory until they call exec, while the thread that made them waits.
// Their time on a CPU is charged to that thread. The kernel's clock does so by itself; this is for our own ticks.
#pragma once

#include "target/live.h"

struct mf_vforks {
	struct mf_tids spawners; // the threads whose children are running, for the next sample
	pid_t last_spawner;
};

// False unless `child` is such a child.
bool mf_vforks_add(struct mf_vforks *vforks, const struct mf_live *live, pid_t child);
