// verdict.h: what one stack means to the program's author: which of their functions it is charged to, what that
// function does, and whether the thread is merely idle.
#pragma once

#include "analysis/origin.h"
#include "profile/state.h"

// Why a wait is set aside.
enum idleness {
	NOT_IDLE,
	IDLE_ACCEPTING,
	IDLE_EVENT_LOOP,
	IDLE_POOL,	  // waits for work
	IDLE_JOINING,	  // waits for other threads, whose own stacks tell why
	IDLE_SUPERVISING, // as a server's master process does
	IDLE_BACKGROUND,  // a timer, or a library's own thread
	IDLENESSES,
};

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
	const char *library;		// for DOING_LIBRARY: the one that `blamed` has called
	enum doing doing;
	enum idleness idleness;
	bool is_users;	     // `blamed` is no stand-in
	bool is_in_callback; // of an event loop, which has to wait meanwhile
};

struct judged_stack {
	const struct frame *const *frames; // from the root; of the table that `origins` belong to
	size_t depth;			   // at least 1
	const struct origins *origins;
	const struct stack_state *state;
	double longest_wait;
	bool never_moves; // as far as we can tell, the thread or task was in this wait for the whole recording
};

struct verdict verdict_of(const struct judged_stack *stack);
// The owner of the frame, with OWNER_SCRIPT decided.
enum owner verdict_owner(const struct judged_stack *stack, size_t depth);
