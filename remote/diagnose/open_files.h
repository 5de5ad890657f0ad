// open_files.h: the descriptors that a dump's threads wait for, while they are being described.
#pragma once

#include "base/pool.h"
#include "base/vec.h"
#include "diagnose/inventory.h"
#include "mixedframes.h"

struct mf_open_file {
	struct mf_descriptor result; // first, so that a wait's descriptor leads to the rest
	uint64_t inode;		     // of a pipe or socket
	bool is_pipe, is_listening, is_accepted, wants_peer, is_readable;
	uint64_t peer_inode;
	size_t peers;	  // processes that have the other end
	bool is_own_peer; // the target is among those processes
	struct mf_open_file *same_inode;
};

struct mf_descriptors {
	pid_t pid;
	int thread_directory; // /proc/PID/task, or -1
	struct mf_pool *texts;
	struct mf_inventory *inventory; // needed only for peers
	pid_t reader;			// a thread that is alive
	struct mf_map by_fd;
	MF_VEC(struct mf_open_file *) all;
};
