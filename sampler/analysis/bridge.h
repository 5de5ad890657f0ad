// bridge.h: where a stack crosses between Python and another language, as through JPype.
#pragma once

#include "analysis/judged.h"

// What lies under a frame. Each member is a depth, or the stack's depth if there is no such frame.
struct crossings {
	size_t callee;	  // the other language's outermost frame, if only a bridge's native code leads to it
	size_t last_call; // its first frame since the stack was last on Python's side
	size_t way_back;  // the first frame on Python's side after its innermost
	bool is_back;	  // the innermost code is on Python's side again, be its frames hidden or not
};

struct crossings bridge_crossings(const struct judged_stack *stack, size_t caller);
