// locks.h: from a wait in futex to the lock, and to its owner.
#pragma once

#include "diagnose/finding.h"

// Call this between threads. Most pages serve one thread only, and to fill them again is cheaper than to get fresh
// memory.
void mf_limit_lock_cache(struct mf_snapshot *memory);
// These two read the target, so that what they find is of the moment when they are called.
void mf_identify_lock(struct mf_program *program, struct mf_snapshot *memory, struct mf_finding *finding);
void mf_read_lock_owner(struct mf_program *program, struct mf_snapshot *memory, struct mf_finding *finding);
// Fills in `wait` and `next` of each finding that waits for a lock. Each finding's `result` must be set.
void mf_describe_locks(struct mf_findings *findings, struct mf_pool *texts);
