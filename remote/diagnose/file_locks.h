// file_locks.h: who keeps a thread from a file's lock.
//
// /proc/locks names the process that took a lock. That one may have ended while its child keeps the descriptor, so the
// holders are those whose descriptors show the lock.
#pragma once

#include "diagnose/lock_request.h"

struct mf_blocker {
	struct mf_file_lock lock;
	pid_t holder;
};

// By lock, and then by holder. All of the locks have to go, and any holder of a lock can release it.
struct mf_blockers {
	MF_VEC(struct mf_blocker) list;
};

// Open files that hold equal locks cannot be told apart, and count as one.
bool mf_is_same_lock(const struct mf_blocker *a, const struct mf_blocker *b);
// Replaces `ret`. False if the search was not done by the deadline.
bool mf_find_blockers(struct mf_inventory *inventory, const struct mf_lock_request *request, uint64_t deadline,
		      struct mf_blockers *ret);
// Sets the wait's `process`, and gives words such as " held by process 12 (cron)", or "".
const char *mf_name_lock_holder(struct mf_inventory *inventory, const struct mf_lock_request *request,
				uint64_t deadline, struct mf_pool *texts, struct mf_wait *wait);
