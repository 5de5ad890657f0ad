// stalled.h: what is kept of a dump in which no thread can go on by itself, to find cycles across processes later.
#pragma once

#include "diagnose/finding.h"
#include "diagnose/lock_request.h"
#include "diagnose/peers.h"

enum mf_need {
	MF_NEEDS_OWN_PROCESS, // any of its threads; this is how the workers of a pool wait
	MF_NEEDS_THREAD,
	MF_NEEDS_CHILD,
	MF_NEEDS_PEER, // any process that has one of `ends`
	MF_NEEDS_FILE_LOCK,
	MF_NEEDS_SHARER, // any process that maps the memory of a semaphore or lock
};

struct mf_node;

struct mf_stalled_thread {
	pid_t tid;
	const char *text;
	enum mf_need need;
	pid_t other; // the thread or the child; 0 for any child
	MF_VEC(struct mf_end) ends;
	bool may_be_idle; // it waits for data, not for room
	struct mf_lock_request request;
	uint64_t memory;     // mf_shared_memory_key
	bool wakes_on_timer; // as a thread that waits for the GIL does, to no avail
	struct mf_activity activity;
	struct mf_node *node;
};

struct mf_stalled_process {
	pid_t pid;
	MF_VEC(struct mf_stalled_thread) threads; // by tid
	bool is_supervisor; // it waits for its workers, and may give them work or end them when a signal comes
	struct mf_node *node;
	struct mf_tids children;
};

// For a finished dump of a running process. NULL if some thread may go on without another's help.
struct mf_stalled_process *mf_stalled_copy(const struct mf_program *program, const struct mf_findings *findings,
					   struct mf_pool *texts);
// The second look: the process has the same threads, and all of them have slept since the copy.
bool mf_stalled_is_unchanged(const struct mf_stalled_process *process);
// NULL if the process has no such thread.
struct mf_stalled_thread *mf_stalled_find_thread(const struct mf_stalled_process *process, pid_t tid);
void mf_stalled_free(struct mf_stalled_process *process);

// The same for all mappings of one file or one piece of shared memory.
uint64_t mf_shared_memory_key(const struct mf_mapping *mapping);
