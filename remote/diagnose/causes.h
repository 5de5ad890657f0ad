// causes.h: for MF_CAUSES: what a sampled thread waits for, and how long its wait, turn and collection have lasted.
#pragma once

#include "capture/attempt.h"
#include "diagnose/socket_cache.h"

// A stretch of time in which a key stays the same.
struct mf_spell {
	uint64_t key; // 0 if there is none
	uint64_t first_seen;
};

// What is remembered of one thread.
struct mf_spells {
	struct mf_spell wait, turn, collection;
	// Of the wait.
	enum mf_cause cause;
	const char *awaited;
	bool lacks_address; // of a socket, whose search was put off
};

// Of one process. A zeroed struct is empty.
struct mf_causes {
	struct mf_pool texts;
	struct mf_socket_cache own_sockets, *shared_sockets; // the latter may be NULL
	struct mf_snapshot memory;
};

// Sets `turn_ns` and `collection_ns` of a stack that the thread had at `time`.
void mf_time_stack(struct mf_stack *stack, uint64_t time, struct mf_spells *spells);
// Fills in all that MF_CAUSES adds, for a thread that has just been read.
void mf_explain_thread(struct mf_causes *causes, struct mf_capture *capture, struct mf_tracked_thread *thread,
		       struct mf_spells *spells);
void mf_causes_free(struct mf_causes *causes);
