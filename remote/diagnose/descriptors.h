// descriptors.h: what is behind a process's descriptors. They are gathered first, since the kernel's tables of sockets
// and of other processes' files can be long, and are read only once.
#pragma once

#include "base/pool.h"
#include "base/vec.h"
#include "mixedframes.h"

struct mf_open_file {
	struct mf_descriptor view;
	uint64_t inode; // of a pipe or socket
	bool is_listening, wants_peer, is_readable;
	uint64_t peer_inode;
	size_t peers;	  // processes that have the other end
	bool is_own_peer; // the process is among them
	struct mf_open_file *same_inode;
};

struct mf_descriptors {
	pid_t pid;
	int tasks; // /proc/PID/task, or -1
	struct mf_pool *texts;
	pid_t reader; // a thread that is alive
	struct mf_map by_fd;
	MF_VEC(struct mf_open_file *) all;
};

// NULL when memory runs out. It is complete after mf_descriptors_describe.
const struct mf_descriptor *mf_descriptors_add(struct mf_descriptors *descriptors, pid_t tid, int fd, bool wants_peer);
void mf_descriptors_describe(struct mf_descriptors *descriptors);
void mf_descriptors_free(struct mf_descriptors *descriptors);

// The inode in the text of a link such as "pipe:[5081]"; 0 if it does not start with `prefix`.
uint64_t mf_link_inode(const char *link, const char *prefix);
