// open_files.h: the descriptors that a dump's threads wait for, while they are being described.
#pragma once

#include "base/pool.h"
#include "base/vec.h"
#include "mixedframes.h"

struct mf_open_file {
	struct mf_descriptor result;
	uint64_t inode; // of a pipe or socket
	bool is_listening, is_accepted, wants_peer, is_readable;
	uint64_t peer_inode;
	size_t peers;	  // processes that have the other end
	bool is_own_peer; // the target is among those processes
	struct mf_open_file *same_inode;
};

struct mf_descriptors {
	pid_t pid;
	int thread_directory; // /proc/PID/task, or -1
	struct mf_pool *texts;
	pid_t reader; // a thread that is alive
	struct mf_map by_fd;
	MF_VEC(struct mf_open_file *) all;
};

// The inode in the text of a link such as "pipe:[5081]"; 0 if it does not start with `prefix`.
static inline uint64_t mf_link_inode(const char *link, const char *prefix)
{
	return mf_starts_with(link, prefix) ? strtoull(link + strlen(prefix), NULL, 10) : 0;
}
