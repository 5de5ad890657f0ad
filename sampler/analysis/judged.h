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
	bool never_wakes;     // the wait has lasted for about the whole recording
	bool is_always_there; // the line has had as much time as one thread that never leaves it
	bool sees_children;   // the profile has several processes
	bool is_script;	      // the program came from -c
};

// With nothing known of the wait's length.
struct judged_stack judged_stack_of(const struct frame *const *frames, size_t depth, const struct origins *origins,
				    const struct stack_state *state);

static inline const struct origin *origin_at(const struct judged_stack *stack, size_t depth)
{
	return origins_get(stack->origins, stack->frames[depth]);
}

static inline bool is_python_at(const struct judged_stack *stack, size_t depth)
{
	return stack->frames[depth]->function->category == CATEGORY_PYTHON;
}

static inline bool is_other_language_at(const struct judged_stack *stack, size_t depth)
{
	return stack->frames[depth]->function->category == CATEGORY_LANGUAGE;
}

// The owner of the frame, with OWNER_SCRIPT decided.
static inline enum owner owner_at(const struct judged_stack *stack, size_t depth)
{
	enum owner owner = origin_at(stack, depth)->owner;
	return owner != OWNER_SCRIPT ? owner : stack->is_script ? OWNER_USER : OWNER_NOBODY;
}

// The depth of the next Python frame from `depth` inward, or the stack's depth.
size_t python_from(const struct judged_stack *stack, size_t depth);
// Likewise of the next frame in another language.
size_t other_language_from(const struct judged_stack *stack, size_t depth);
// The depth of the innermost frame from `depth` on that has this owner, or the stack's depth.
size_t innermost_owned_by(const struct judged_stack *stack, size_t depth, enum owner owner);
// Whether the function has that name, apart from its class, which Python gives only from 3.11.
bool function_is_called(const struct function *function, const char *name);
