#include "analysis/bridge.h"

#include "common/text.h"

static const char *const extension_modules[] = { "*.cpython-*.so", "*.abi3.so", "*.pypy*.so", NULL };

static bool is_pythons(enum category category)
{
	return category == CATEGORY_PYTHON || category == CATEGORY_INTERPRETER;
}

// That of the native code which has made the call at `callee`, or NULL.
static const char *module_of_bridge(const struct judged_stack *stack, size_t caller, size_t callee)
{
	for (size_t depth = callee; depth-- > caller && !is_python_at(stack, depth);)
		if (stack->frames[depth]->function->category == CATEGORY_NATIVE)
			return stack->frames[depth]->function->module;
	return NULL;
}

// Any other native library works for the other language. Its path cannot tell, as a package may hold a whole JDK.
static bool is_on_pythons_side(const struct function *function, const char *bridge)
{
	return is_pythons(function->category) || text_matches_any(function->module, extension_modules) ||
	       (bridge && text_compare(function->module, bridge) == 0);
}

struct crossings bridge_crossings(const struct judged_stack *stack, size_t caller)
{
	size_t none = stack->depth;
	size_t first = other_language_from(stack, caller + 1);
	bool is_direct = is_python_at(stack, caller) && first < python_from(stack, caller + 1);
	struct crossings crossings = { .callee = is_direct ? first : none, .last_call = first, .way_back = none };
	const char *bridge = module_of_bridge(stack, caller, first);
	for (size_t depth = first; depth < stack->depth; depth++) {
		if (crossings.way_back == none && is_on_pythons_side(stack->frames[depth]->function, bridge)) {
			crossings.way_back = depth;
		} else if (crossings.way_back != none && is_other_language_at(stack, depth)) {
			crossings.last_call = depth;
			crossings.way_back = none;
		}
	}
	crossings.is_back = crossings.way_back != none || (first != none && is_pythons(stack->state->code));
	return crossings;
}
