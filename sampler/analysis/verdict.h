// verdict.h: what one stack means to the program's author: which of their functions it is charged to, what that
// function does, and whether the thread is merely idle.
#pragma once

#include "analysis/idle.h"
#include "analysis/jvm.h"

enum doing {
	DOING_COMPUTES, // in its own bytecode, or in the interpreter
	DOING_LIBRARY,
	DOING_COLLECTS,
	DOING_WAITS,
};

struct verdict {
	const struct frame *blamed;	// the innermost frame of the user's, or what stands in for one
	const struct frame *caller;	// the user's next function further out, or NULL
	const struct function *through; // what `blamed` has called, or NULL
	const struct frame *method;	// under `blamed`, the frame of OWNER_FOREIGN that is at work, or NULL
	const char *library;		// for DOING_LIBRARY: the one that `blamed` has called
	enum doing doing;
	enum mf_cause cause;   // the state's, unless the frames tell more
	enum jvm_activity jvm; // if known, it says more than `doing` and `cause`
	enum idleness idleness;
	bool is_users;	     // `blamed` is no stand-in
	bool is_in_callback; // of an event loop, which has to wait meanwhile
};

struct verdict verdict_of(const struct judged_stack *stack);
