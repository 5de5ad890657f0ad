// watched.h: the descriptors that a thread's system call waits for.
#pragma once

#include "capture/thread.h"

#define MF_MAX_WATCHED 16

struct mf_watched {
	int fds[MF_MAX_WATCHED];
	size_t count; // may be more than MF_MAX_WATCHED
};

struct mf_watched mf_list_watched(struct mf_program *program, struct mf_snapshot *memory,
				  const struct mf_tracked_thread *thread, long syscall);
