// inventory.h: the pipes, sockets and files that all processes have open. Only their descriptors tell who has a pipe's
// other end or keeps a file's lock, and to list those is slow, so one inventory serves the dumps of many processes.
#pragma once

#include "base/map.h"
#include "base/util.h"
#include "base/vec.h"

#include <sys/types.h>

// A large machine has millions of descriptors.
#define MF_INVENTORY_TIME (200 * MF_MILLISECOND)

struct mf_holder {
	pid_t pid;
	pid_t reader; // a living thread of that process
	int fd;
	uint64_t key;	// mf_channel_key of a pipe or socket; a hash of a file's path
	mode_t mode;	// of a pipe's link; 0 until it is wanted
	uint64_t inode; // of a file; this and the next are set by file_locks.c
	bool had_lock;
	bool is_device; // its driver writes part of its fdinfo, and may hang for that
};

// A zeroed inventory is empty.
struct mf_inventory {
	MF_VEC(struct mf_holder) channels; // pipes and sockets, by key and then by pid
	MF_VEC(struct mf_holder) files;
	size_t files_examined;	// by file_locks.c
	struct mf_map searched; // the processes whose descriptors were all listed
	uint64_t taken_at;
	bool is_whole; // it has every process that we may inspect
};

// The inode in the text of a link such as "pipe:[5081]"; 0 if it does not start with `prefix`.
static inline uint64_t mf_link_inode(const char *link, const char *prefix)
{
	return mf_starts_with(link, prefix) ? strtoull(link + strlen(prefix), NULL, 10) : 0;
}

static inline uint64_t mf_channel_key(uint64_t inode, bool is_pipe)
{
	return inode << 1 | is_pipe;
}

// Starts with process `first` and those with higher ids, since its children are its likeliest peers.
void mf_inventory_take(struct mf_inventory *inventory, pid_t first, uint64_t time_limit);
// Whether the inventory is young, and has that process.
bool mf_inventory_serves(const struct mf_inventory *inventory, pid_t pid);
// The descriptors of a pipe or socket, which follow each other. Gives their number.
size_t mf_inventory_find(const struct mf_inventory *inventory, uint64_t key, struct mf_holder **ret);
// Both ends of a pipe have one inode. `access` is S_IRUSR or S_IWUSR.
bool mf_holder_has_end(struct mf_holder *holder, mode_t access);
void mf_inventory_free(struct mf_inventory *inventory);

struct mf_holder_path {
	char text[sizeof "/proc/-2147483648/fdinfo/-2147483648"];
};
// `directory` is "fd" or "fdinfo".
struct mf_holder_path mf_holder_path(const struct mf_holder *holder, const char *directory);
