#include "analysis/judged.h"

#include <string.h>

size_t python_from(const struct judged_stack *stack, size_t depth)
{
	while (depth < stack->depth && !is_python_at(stack, depth))
		depth++;
	return depth;
}

size_t other_language_from(const struct judged_stack *stack, size_t depth)
{
	while (depth < stack->depth && !is_other_language_at(stack, depth))
		depth++;
	return depth;
}

size_t innermost_owned_by(const struct judged_stack *stack, size_t depth, enum owner owner)
{
	for (size_t at = stack->depth; at-- > depth;)
		if (owner_at(stack, at) == owner)
			return at;
	return stack->depth;
}

struct judged_stack judged_stack_of(const struct frame *const *frames, size_t depth, const struct origins *origins,
				    const struct stack_state *state)
{
	struct judged_stack stack = { frames, depth, origins, .state = state };
	size_t outermost = python_from(&stack, 0);
	stack.is_script = outermost < depth && origin_at(&stack, outermost)->owner == OWNER_SCRIPT;
	return stack;
}

bool function_is_called(const struct function *function, const char *name)
{
	const char *dot = strrchr(function->name, '.');
	return strcmp(dot ? dot + 1 : function->name, name) == 0;
}
