#include "analysis/judged.h"

#include <string.h>

enum owner owner_at(const struct judged_stack *stack, size_t depth)
{
	enum owner owner = origin_at(stack, depth)->owner;
	if (owner != OWNER_SCRIPT)
		return owner;
	size_t outermost = 0;
	while (outermost < depth && stack->frames[outermost]->function->category != CATEGORY_PYTHON)
		outermost++;
	return origin_at(stack, outermost)->owner == OWNER_SCRIPT ? OWNER_USER : OWNER_NOBODY;
}

bool function_is_called(const struct function *function, const char *name)
{
	const char *dot = strrchr(function->name, '.');
	return strcmp(dot ? dot + 1 : function->name, name) == 0;
}
