// names.h: the names that the threading module gives threads. They are read with nothing held, so a
// name that is just changing may be missed.
#pragma once

#include "runtime/cpython/tstates.h"

struct mf_thread_names {
	uint64_t interp;	       // whose threads are listed; 0 when none are
	struct mf_map object_by_ident; // the Thread objects' addresses
};

// To be freed; NULL if it has none. `heap` must stay the same until mf_thread_names_forget.
char *mf_thread_names_get(struct mf_thread_names *names, struct mf_heap heap, const struct mf_tstate *tstate);
void mf_thread_names_forget(struct mf_thread_names *names);
