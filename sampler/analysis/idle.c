#include "analysis/idle.h"

#include "analysis/languages.h"

#include <fnmatch.h>
#include <string.h>

// A library's own thread that has waited so long on one connection listens to it, and has asked it nothing.
#define SECONDS_OF_LISTENING 2

// A pattern for the short path of a library's file, and the name of a function in it. A list ends in NULL.
struct known {
	const char *path, *function;
};

// clang-format off
static const struct known event_loops[] = {
	{ "asyncio/base_events.py", "_run_once" }, { "asyncio/base_events.py", "run_forever" },
	{ "asyncio/base_events.py", "run_until_complete" }, { "asyncio/runners.py", "run" }, { "trio/_core/_run.py", "run" },
	{ "twisted/internet/base.py", "mainLoop" }, { "tornado/ioloop.py", "start" }, { 0 },
};
static const char *const event_loop_libraries[] = { "uvloop", "gevent", "greenlet", "eventlet", NULL };
static const struct known joins[] = { { "threading.py", "join" }, { "threading.py", "_shutdown" }, { 0 } };
static const struct known supervisors[] = {
	{ "gunicorn/arbiter.py", "sleep" }, { "gunicorn/arbiter.py", "wait_for_signals" },
	{ "django/utils/autoreload.py", "run_loop" }, { "django/utils/autoreload.py", "restart_with_reloader" },
	{ "werkzeug/_reloader.py", "run" }, { "werkzeug/_reloader.py", "restart_with_reloader" },
	{ "uvicorn/supervisors/*", "run" }, { "multiprocessing/resource_tracker.py", "main" },
	{ "multiprocessing/forkserver.py", "main" }, { 0 },
};
// What calls the first function of a thread or a process.
static const struct known starters[] = {
	{ "threading.py", "run" }, { "threading.py", "_bootstrap_inner" }, { "multiprocessing/process.py", "run" },
	{ "multiprocessing/process.py", "_bootstrap" }, { "*runpy*", "_run_code" }, { 0 },
};
static const struct known waits_for_work[] = {
	{ "[qQ]ueue.py", "get" }, { "threading.py", "wait" }, { "threading.py", "wait_for" },
	{ "multiprocessing/queues.py", "get" }, { "multiprocessing/synchronize.py", "wait" },
	{ "multiprocessing/connection.py", "recv" }, { "asyncio/queues.py", "get" }, { "asyncio/locks.py", "wait" }, { 0 },
};
static const struct known pool_workers[] = {
	{ "concurrent/futures/thread.py", "_worker" }, { "concurrent/futures/process.py", "_process_worker" },
	{ "multiprocessing/pool.py", "worker" }, { 0 },
};
static const struct known waits_for_children[] = {
	{ "multiprocessing/pool.py", "wait" }, { "multiprocessing/pool.py", "next" }, { "multiprocessing/process.py", "join" },
	{ "concurrent/futures/_base.py", "result" }, { "concurrent/futures/_base.py", "as_completed" },
	{ "concurrent/futures/_base.py", "wait" }, { 0 },
};
static const struct known waits_for_time[] = { { "threading.py", "wait" }, { 0 } };
// What calls a function for each request or job, apart from frameworks; and the frameworks that only start a program.
static const char *const dispatchers[] = { "socketserver", "SocketServer", "wsgiref", "concurrent", NULL };
static const char *const launchers[] = { "click", "typer", NULL };
static const char *const sleepers[] = { "time", "select", "signal", NULL };
static const struct known servers[] = { { "*", "serve_forever" }, { 0 } };
// clang-format on

static const struct function *function_at(const struct judged_stack *stack, size_t depth)
{
	return stack->frames[depth]->function;
}

static bool is_known(const struct judged_stack *stack, size_t depth, const struct known *known)
{
	const struct origin *origin = origin_at(stack, depth);
	for (; origin->library && known->path; known++)
		if (function_is_called(function_at(stack, depth), known->function) &&
		    fnmatch(known->path, origin->path, 0) == 0)
			return true;
	return false;
}

static bool has_known(const struct judged_stack *stack, size_t from, const struct known *known)
{
	for (size_t depth = from; depth < stack->depth; depth++)
		if (is_known(stack, depth, known))
			return true;
	return false;
}

static bool is_in_library(const struct judged_stack *stack, size_t depth, const char *const *names)
{
	const char *library = origin_at(stack, depth)->library;
	while (library && *names && strcmp(library, *names) != 0)
		names++;
	return library && *names;
}

bool is_in_event_loop(const struct judged_stack *stack, size_t depth)
{
	if (is_in_library(stack, depth, event_loop_libraries))
		return !strstr(origin_at(stack, depth)->path, "thread");
	return is_known(stack, depth, event_loops);
}

static bool has_event_loop(const struct judged_stack *stack, size_t from)
{
	for (size_t depth = from; depth < stack->depth; depth++)
		if (is_in_event_loop(stack, depth))
			return true;
	return false;
}

// The depth of the Python frame that has called this one, or the stack's depth.
static size_t python_caller(const struct judged_stack *stack, size_t depth)
{
	while (depth-- > 0)
		if (is_python_at(stack, depth))
			return depth;
	return stack->depth;
}

static bool is_started(const struct judged_stack *stack, size_t depth)
{
	size_t caller = python_caller(stack, depth);
	return caller < stack->depth && is_known(stack, caller, starters);
}

// A script's top level counts as one with the function that it calls.
static bool is_first_function(const struct judged_stack *stack, size_t depth)
{
	size_t caller = python_caller(stack, depth);
	if (caller < stack->depth && function_is_called(function_at(stack, caller), "<module>"))
		depth = caller;
	return python_caller(stack, depth) == stack->depth || is_started(stack, depth);
}

static bool is_thread_of_library(const struct judged_stack *stack)
{
	for (size_t depth = python_from(stack, 0); depth < stack->depth; depth = python_from(stack, depth + 1))
		if (owner_at(stack, depth) != OWNER_STANDARD)
			return owner_at(stack, depth) == OWNER_PACKAGE && is_started(stack, depth) &&
			       is_known(stack, python_from(stack, 0),
					(const struct known[]){ { "threading.py", "_bootstrap" }, { 0 } });
	return false;
}

// Then somebody is waiting for the function's result.
static bool serves_request(const struct judged_stack *stack, size_t first, size_t own)
{
	for (size_t depth = first; depth < own; depth++)
		if (is_python_at(stack, depth) &&
		    ((owner_at(stack, depth) == OWNER_FRAMEWORK && !is_in_library(stack, depth, launchers)) ||
		     is_in_library(stack, depth, dispatchers)))
			return true;
	return false;
}

// A library's sleep is its way of waiting for something, as SQLite's for a locked database.
static bool only_passes_time(const struct judged_stack *stack, size_t own)
{
	for (size_t depth = own + 1; depth < stack->depth; depth++)
		if (is_python_at(stack, depth) ||
		    (origin_at(stack, depth)->library && !is_in_library(stack, depth, sleepers)))
			return false;
	return stack->state->cause == MF_CAUSE_SLEEP || stack->state->cause == MF_CAUSE_SIGNAL;
}

// A SimpleQueue is written in C.
static bool asks_for_work(const struct judged_stack *stack, size_t own)
{
	size_t callee = python_from(stack, own + 1);
	if (callee < stack->depth)
		return is_known(stack, callee, waits_for_work);
	for (size_t depth = own + 1; depth < stack->depth; depth++)
		if (strstr(function_at(stack, depth)->name, "SimpleQueue"))
			return true;
	return false;
}

static enum idleness idleness_of_task(const struct judged_stack *stack, size_t own)
{
	size_t inner = own < stack->depth ? own + 1 : 0;
	if (has_known(stack, inner, servers))
		return IDLE_ACCEPTING;
	if (own == stack->depth)
		return IDLE_BACKGROUND;
	if (serves_request(stack, 0, own))
		return NOT_IDLE;
	if (asks_for_work(stack, own))
		return IDLE_POOL;
	// As in `await asyncio.Future()`, with which a server's main function keeps the loop alive.
	bool is_main = python_caller(stack, own) == stack->depth && function_is_called(function_at(stack, own), "main");
	size_t callee = python_from(stack, inner);
	bool only_waits = callee == stack->depth || function_is_called(function_at(stack, callee), "sleep");
	return is_main && only_waits && stack->is_always_there ? IDLE_BACKGROUND : NOT_IDLE;
}

// Without the application's frames, only a wait for a server or a disk is a sign of work, as in a generic view's query.
static enum idleness idleness_without_application(const struct judged_stack *stack, size_t first)
{
	enum mf_cause cause = stack->state->cause;
	if (cause == MF_CAUSE_SOCKET || cause == MF_CAUSE_FILE || cause == MF_CAUSE_UNKNOWN)
		return stack->never_wakes ? IDLE_BACKGROUND : NOT_IDLE;
	if (cause == MF_CAUSE_EVENTS && has_event_loop(stack, first))
		return IDLE_EVENT_LOOP;
	if (cause == MF_CAUSE_CLIENT)
		return IDLE_ACCEPTING;
	bool is_native_pool = cause == MF_CAUSE_LOCK && python_from(stack, 0) == stack->depth;
	return is_native_pool || has_known(stack, first, pool_workers) ? IDLE_POOL : IDLE_BACKGROUND;
}

static enum idleness idleness_of_application(const struct judged_stack *stack, size_t first, size_t own)
{
	enum mf_cause cause = stack->state->cause;
	if (serves_request(stack, first, own))
		return NOT_IDLE;
	if (cause == MF_CAUSE_EVENTS && has_event_loop(stack, own))
		return IDLE_EVENT_LOOP;
	if (owner_at(stack, own) != OWNER_USER && is_thread_of_library(stack))
		return cause != MF_CAUSE_SOCKET || stack->longest_wait >= SECONDS_OF_LISTENING ? IDLE_BACKGROUND :
												 NOT_IDLE;
	if (stack->sees_children && has_known(stack, own, waits_for_children))
		return IDLE_JOINING;
	bool is_first = is_first_function(stack, own);
	if (asks_for_work(stack, own)) {
		size_t callee = python_from(stack, own + 1);
		bool is_timer =
			stack->is_always_there && callee < stack->depth && is_known(stack, callee, waits_for_time);
		return is_first || stack->never_wakes || is_timer ? IDLE_POOL : NOT_IDLE;
	}
	// A script's sleep is a part of its run, unless the script does nothing else.
	return is_first && only_passes_time(stack, own) &&
			       ((is_started(stack, own) && !function_is_called(function_at(stack, own), "<module>")) ||
				stack->is_always_there) ?
		       IDLE_BACKGROUND :
		       NOT_IDLE;
}

// For a thread without Python frames. `own` is its innermost frame outside the other language's standard library. A
// wait for a lock, with no frame of that library, is one for a monitor that another thread holds.
static enum idleness idleness_in_other_language(const struct judged_stack *stack, size_t own)
{
	size_t callee = other_language_from(stack, own + 1);
	enum purpose purpose = callee < stack->depth ? language_purpose(function_at(stack, callee)) : PURPOSE_OTHER;
	if (stack->state->cause == MF_CAUSE_EVENTS)
		return IDLE_EVENT_LOOP;
	if (purpose == PURPOSE_SLEEP)
		return stack->is_always_there ? IDLE_BACKGROUND : NOT_IDLE;
	return purpose == PURPOSE_JOIN ? IDLE_JOINING : purpose == PURPOSE_GET_WORK ? IDLE_POOL : NOT_IDLE;
}

enum idleness idleness_of(const struct judged_stack *stack, size_t first, size_t own)
{
	enum mf_cause cause = stack->state->cause;
	if (!(stack->state->traits & TRAIT_WAITING) || cause == MF_CAUSE_GIL || cause == MF_CAUSE_STOPPED)
		return NOT_IDLE;
	if (stack->state->traits & TRAIT_TASK)
		return idleness_of_task(stack, own);
	size_t inner = own < stack->depth ? own + 1 : first;
	if (cause == MF_CAUSE_LISTENER || (cause == MF_CAUSE_EVENTS && has_known(stack, inner, servers)))
		return IDLE_ACCEPTING;
	if (has_known(stack, inner, joins))
		return IDLE_JOINING;
	if (has_known(stack, inner, supervisors))
		return IDLE_SUPERVISING;
	size_t foreign = innermost_owned_by(stack, 0, OWNER_FOREIGN);
	if (foreign < stack->depth && python_from(stack, 0) == stack->depth)
		return idleness_in_other_language(stack, foreign);
	return own == stack->depth ? idleness_without_application(stack, first) :
				     idleness_of_application(stack, first, own);
}
