// names.h: what the threading module records of threads, above all their names. The records are read with no thread
// held, so a name that is just changing may be missed.
#pragma once

#include "runtime/cpython/tstates.h"

struct mf_thread_names {
	uint64_t interp;	       // whose threads are listed; 0 when none are
	struct mf_map object_by_ident; // the Thread objects' addresses
	struct mf_map ident_by_lock;   // made when first asked for
	bool has_locks;
};

// To be freed; NULL if the thread has no name. `heap` must stay the same until mf_thread_names_forget.
char *mf_thread_names_get(struct mf_thread_names *names, struct mf_heap heap, const struct mf_tstate *tstate);
// The string that names the Thread object with this ident, or 0. A green thread's ident is its greenlet's address.
uint64_t mf_thread_names_find(struct mf_thread_names *names, struct mf_heap heap, uint64_t interp, uint64_t ident);
// To 3.12: the thread whose end releases this lock object, or 0.
uint64_t mf_thread_names_find_joined(struct mf_thread_names *names, struct mf_heap heap, uint64_t interp,
				     uint64_t lock);
void mf_thread_names_forget(struct mf_thread_names *names);
