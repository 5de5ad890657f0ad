#include "analysis/verdict.h"

#include "analysis/bridge.h"
#include "analysis/languages.h"
#include "common/text.h"

#include <string.h>

// A forked child has its parent's frames under its own, and a spawned one a line of multiprocessing's.
static size_t start_of_process(const struct judged_stack *stack)
{
	for (size_t depth = stack->depth; depth-- > 0;) {
		const struct function *function = stack->frames[depth]->function;
		const char *library = origin_at(stack, depth)->library;
		if (library && (strcmp(library, "multiprocessing") == 0 || strcmp(library, "billiard") == 0) &&
		    (function_is_called(function, "_bootstrap") || function_is_called(function, "spawn_main")))
			return depth;
	}
	return 0;
}

// The following give a depth from `first` on, or the stack's depth if there is no such frame.

static size_t innermost_of_user(const struct judged_stack *stack, size_t first, size_t end)
{
	for (size_t depth = end; depth-- > first;)
		if (owner_at(stack, depth) == OWNER_USER)
			return depth;
	return stack->depth;
}

// An application that is installed in site-packages: the outermost package that is no framework.
static size_t innermost_of_application(const struct judged_stack *stack, size_t first)
{
	const char *application = NULL;
	size_t found = stack->depth;
	for (size_t depth = first; depth < stack->depth; depth++) {
		const struct origin *origin = origin_at(stack, depth);
		if (origin->owner != OWNER_PACKAGE || !is_python_at(stack, depth))
			continue;
		application = application ? application : origin->library;
		found = strcmp(origin->library, application) == 0 ? depth : found;
	}
	return found;
}

static bool is_named_library_code(const struct judged_stack *stack, size_t depth)
{
	return origin_at(stack, depth)->owner != OWNER_NOBODY && !stack->frames[depth]->function->is_nameless;
}

// The innermost Python frame, or else another language's, outside its standard library if that can be. Without either,
// a native pool beside Python code is one row, under its outermost function, and so is a thread of a VM's own. A native
// program is charged to its innermost.
static size_t stand_in(const struct judged_stack *stack)
{
	for (size_t depth = stack->depth; depth-- > 0;)
		if (is_python_at(stack, depth))
			return depth;
	size_t foreign = innermost_owned_by(stack, 0, OWNER_FOREIGN);
	if (foreign < stack->depth)
		return foreign;
	if (other_language_from(stack, 0) < stack->depth)
		return other_language_from(stack, 0);
	bool is_one_row = stack->state->traits & TRAIT_APART || stack->state->code == CATEGORY_MACHINE;
	for (size_t depth = 0; is_one_row && depth < stack->depth; depth++)
		if (is_named_library_code(stack, depth))
			return depth;
	for (size_t depth = stack->depth; depth-- > 0;)
		if (is_named_library_code(stack, depth))
			return depth;
	return stack->depth - 1;
}

// To 3.11 a comprehension has a frame of its own, but its author thinks of it as a line of the function around it.
static bool is_comprehension(const struct function *function)
{
	static const char *const names[] = { "<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>" };
	for (size_t i = 0; i < COUNT(names); i++)
		if (function_is_called(function, names[i]))
			return true;
	return false;
}

// A thread that waits for the GIL is often found awake.
static bool is_waiting(const struct judged_stack *stack)
{
	return stack->state->traits & TRAIT_WAITING || stack->state->cause == MF_CAUSE_GIL;
}

// A task that ends in a marker has got what it awaited, or its awaited task has the CPU.
static const struct function *callee_of(const struct judged_stack *stack, size_t blamed)
{
	const struct function *innermost = stack->frames[stack->depth - 1]->function;
	if (stack->state->traits & TRAIT_TASK && innermost->flags & MF_FRAME_MARKER)
		return innermost;
	for (size_t depth = blamed + 1; depth < stack->depth; depth++) {
		const struct function *function = stack->frames[depth]->function;
		// The function that enters an `async with` only passes the wait on.
		if (function_is_called(function, "__aenter__") &&
		    text_compare(origin_at(stack, depth)->library, "asyncio") == 0 &&
		    python_from(stack, depth + 1) < stack->depth)
			continue;
		if (function->category == CATEGORY_PYTHON || function->category == CATEGORY_LANGUAGE)
			return function;
		if (function->is_nameless || *function->name == '<')
			continue;
		// The interpreter's own C functions would only say how it computes; its built-ins have Python names.
		bool is_built_in = !is_waiting(stack) && function->category == CATEGORY_INTERPRETER &&
				   !strchr(function->name, '_');
		if (is_built_in || origin_at(stack, depth)->owner != OWNER_NOBODY)
			return function;
	}
	return NULL;
}

static const char *library_called(const struct judged_stack *stack, size_t blamed, size_t first_callee)
{
	const char *own = origin_at(stack, blamed)->library;
	for (size_t depth = first_callee; depth < stack->depth; depth++) {
		const char *library = origin_at(stack, depth)->library;
		if (library && (!own || strcmp(library, own) != 0))
			return library;
	}
	return NULL;
}

// Sets `through` and `method`, and gives the library. A bridge only passes a call on to another language, but the time
// that has come back out of that language is the bridge's own.
static const char *follow_call(const struct judged_stack *stack, size_t blamed, struct verdict *verdict)
{
	struct crossings crossings = bridge_crossings(stack, blamed);
	size_t method = innermost_owned_by(stack, crossings.last_call, OWNER_FOREIGN);
	verdict->method = method < stack->depth && !crossings.is_back ? stack->frames[method] : NULL;
	if (crossings.callee == stack->depth) {
		verdict->through = callee_of(stack, blamed);
		return library_called(stack, blamed, blamed + 1);
	}
	verdict->through = callee_of(stack, crossings.callee - 1);
	return library_called(stack, blamed, crossings.is_back ? crossings.way_back : crossings.callee);
}

// A loop's own frames share the key of its last turn, however long ago that was.
static bool is_in_callback(const struct judged_stack *stack, size_t first)
{
	bool has_loop = false;
	bool has_callback = false;
	for (size_t depth = first; depth < stack->depth; depth++) {
		enum owner owner = owner_at(stack, depth);
		if (is_in_event_loop(stack, depth))
			has_loop = true;
		else if (has_loop && is_python_at(stack, depth))
			has_callback |= owner == OWNER_USER || owner == OWNER_PACKAGE || owner == OWNER_FRAMEWORK;
	}
	return has_callback && !(stack->state->traits & TRAIT_TASK);
}

// With a timeout, subprocess sleeps between its looks at the child. A JVM sleeps on a lock.
static enum mf_cause cause_of(const struct judged_stack *stack)
{
	for (size_t depth = stack->depth;
	     stack->state->cause == MF_CAUSE_LOCK && depth-- > 0 && !is_python_at(stack, depth);)
		if (is_other_language_at(stack, depth))
			return language_purpose(stack->frames[depth]->function) == PURPOSE_SLEEP ? MF_CAUSE_SLEEP :
												   MF_CAUSE_LOCK;
	for (size_t depth = stack->depth; stack->state->cause == MF_CAUSE_SLEEP && depth-- > 0;)
		if (is_python_at(stack, depth))
			return text_compare(origin_at(stack, depth)->library, "subprocess") == 0 ? MF_CAUSE_CHILD :
												   MF_CAUSE_SLEEP;
	return stack->state->cause;
}

struct verdict verdict_of(const struct judged_stack *stack)
{
	size_t first = start_of_process(stack);
	size_t own = innermost_of_user(stack, first, stack->depth);
	struct verdict verdict = { .is_users = own < stack->depth, .jvm = jvm_activity_of(stack) };
	verdict.cause = jvm_holds_up(verdict.jvm) ? stack->state->cause : cause_of(stack);
	if (!verdict.is_users)
		own = innermost_of_application(stack, first);
	verdict.idleness = jvm_holds_up(verdict.jvm) ? NOT_IDLE : idleness_of(stack, first, own);
	verdict.is_in_callback = !verdict.idleness && is_in_callback(stack, first);

	size_t blamed = own < stack->depth ? own : stand_in(stack);
	const char *library = follow_call(stack, blamed, &verdict);
	verdict.doing = is_waiting(stack)			? DOING_WAITS :
			stack->state->traits & TRAIT_COLLECTING ? DOING_COLLECTS :
			library					? DOING_LIBRARY :
								  DOING_COMPUTES;
	verdict.library = verdict.doing == DOING_LIBRARY ? library : NULL;
	size_t caller = innermost_of_user(stack, first, blamed);
	while (caller < stack->depth && (is_comprehension(stack->frames[blamed]->function) ||
					 stack->frames[caller]->function == stack->frames[blamed]->function)) {
		blamed = is_comprehension(stack->frames[blamed]->function) ? caller : blamed;
		caller = innermost_of_user(stack, first, caller);
	}
	verdict.blamed = stack->frames[blamed];
	verdict.caller = caller < stack->depth ? stack->frames[caller] : NULL;
	return verdict;
}
