// lock_request.h: a lock on a file, as a thread asks for it in flock or fcntl, and as /proc lists it.
#pragma once

#include "capture/thread.h"
#include "diagnose/inventory.h"

#define MF_LOCK_LINE_SIZE 256

enum mf_lock_family {
	MF_FLOCK,      // of an open file, and so of every process that has inherited that
	MF_POSIX_LOCK, // of a process, on a range of bytes; lockf takes these
	MF_OFD_LOCK,   // of an open file, on a range of bytes
};

struct mf_file_lock {
	enum mf_lock_family family;
	bool is_exclusive;
	int64_t first, last; // bytes; the last is INT64_MAX for a lock that reaches beyond the file's end
	pid_t taker;	     // 0 or less if the kernel does not tell
	// The device is the superblock's, which on btrfs and overlayfs is not the one that stat gives.
	dev_t device;
	uint64_t inode;
};

struct mf_lock_request {
	struct mf_holder waiter;
	struct mf_file_lock lock; // its device and inode are 0 if they are not known
	bool has_range;		  // false if the range counts from the file's end, which we do not look up
	uint64_t mount;
	bool is_on_btrfs;
};

// Whether the thread, which is in `syscall`, waits for a file's lock.
bool mf_waits_for_file_lock(const struct mf_position *position, long syscall);
// For such a thread of a running process. Nothing here touches the file, whose server may be dead.
bool mf_read_lock_request(struct mf_target *target, const struct mf_tracked_thread *thread,
			  struct mf_lock_request *ret);
// A line of /proc/locks, or the rest of a "lock:" line of fdinfo. False for a lease, and for a request that waits.
bool mf_parse_file_lock(const char *line, struct mf_file_lock *ret);
// Whether `held` keeps the request waiting, if it is on the same file and has another owner.
bool mf_lock_conflicts(const struct mf_lock_request *request, const struct mf_file_lock *held);
// The number after a key such as "\nino:"; 0 if there is none, or `fdinfo` is NULL.
uint64_t mf_fdinfo_number(const char *fdinfo, const char *key);
