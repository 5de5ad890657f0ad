// libraries.h: the libraries in which ranks wait for each other or for a GPU. Inside one call of such a library, ranks
// send, receive, spin and sleep in turn, so only the call tells them apart.
#pragma once

#include "mixedframes.h"

enum library_call {
	LIBRARY_NONE,
	LIBRARY_WAITS,
	LIBRARY_COLLECTIVE, // a wait for all ranks, which a thread of the library runs on another thread's behalf
	LIBRARY_POLLS,	    // returns at once, so its caller is the loop
};

// For a native frame with readable names.
enum library_call library_call_of(const struct mf_frame *frame);
// By its name, since a saved frame has no flag for that. `module` may be NULL.
bool library_is_libc(const char *module);
