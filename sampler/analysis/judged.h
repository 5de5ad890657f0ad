// judged.h: a stack with all that a verdict on it needs.
#pragma once

#include "analysis/origin.h"
#include "profile/state.h"

struct judged_stack {
	const struct frame *const *frames; // from the root; of the table that `origins` belong to
	size_t depth;			   // at least 1
	const struct origins *origins;
	const struct stack_state *state;
	double longest_wait;
	bool never_moves; // as far as we can tell, the thread or task was in this wait for the whole recording
};

static inline const struct origin *origin_at(const struct judged_stack *stack, size_t depth)
{
	return origins_get(stack->origins, stack->frames[depth]);
}

// The owner of the frame, with OWNER_SCRIPT decided.
enum owner owner_at(const struct judged_stack *stack, size_t depth);
// Whether the function has that name, apart from its class, which Python gives only from 3.11.
bool function_is_called(const struct function *function, const char *name);
