// finding.h: what one thread of a dump waits for.
#pragma once

#include "capture/thread.h"

struct mf_finding {
	struct mf_tracked_thread *thread;
	uint64_t instants; // the thread's count of instants when it was last examined

	bool ran_during_hold;
	bool waits_for_lock, has_timeout;
	bool is_shared; // another process may release the lock
	struct mf_lock lock;
	bool has_owner;
	pid_t inner_owner; // the inner tid of the lock's owner; 0 if the owner has ended

	// Once the dump is whole.
	struct mf_thread result;   // its tid is 0 if the thread is left out
	struct mf_finding *holder; // of a lock that records no owner, by inference; or NULL
	struct mf_wait wait;
	struct mf_finding *next; // of the thread that this thread cannot go on without
	unsigned visit;
	bool is_in_cycle;
};

static inline bool mf_is_held_kind(enum mf_wait_kind kind)
{
	return kind == MF_WAIT_MUTEX || kind == MF_WAIT_RLOCK || kind == MF_WAIT_LOCK;
}

struct mf_findings {
	MF_VEC(struct mf_finding) list; // by tid
};

static inline int mf_compare_tid_with_finding(const void *tid, const void *finding)
{
	return MF_COMPARE(*(const pid_t *)tid, ((const struct mf_finding *)finding)->thread->proc.tid);
}

// NULL if the thread has no finding.
static inline struct mf_finding *mf_findings_find(const struct mf_findings *findings, pid_t tid)
{
	return findings->list.count ? bsearch(&tid, findings->list.items, findings->list.count,
					      sizeof(struct mf_finding), mf_compare_tid_with_finding) :
				      NULL;
}
