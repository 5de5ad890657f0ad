// idle.h: tells a thread or task that has nothing to do from one whose work has to wait.
#pragma once

#include "analysis/judged.h"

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

// `own` is the depth of the innermost frame of the user's, or of the application that stands in for them; else the
// stack's depth. `first` is the depth at which the process's own frames begin.
enum idleness idleness_of(const struct judged_stack *stack, size_t first, size_t own);
// Whether the frame is an event loop's, or a hub's.
bool is_in_event_loop(const struct judged_stack *stack, size_t depth);
