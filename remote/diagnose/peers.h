// peers.h: which processes have the other end of a pipe or Unix socket.
#pragma once

#include "diagnose/open_files.h"

// An end of a pipe, or a socket.
struct mf_end {
	uint64_t key;  // as in the inventory
	mode_t access; // of a pipe's end; 0 for a socket
};

// For a file that has a `peer_inode`.
struct mf_end mf_other_end(const struct mf_open_file *file);
void mf_find_peers(struct mf_descriptors *descriptors);
