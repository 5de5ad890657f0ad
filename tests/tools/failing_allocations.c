// failing_allocations core|pid WHAT FIRST STRIDE: dumps a target that does not change over and over, and fails one
// allocation each time: number FIRST, then FIRST + STRIDE, and so on. The dump must be refused for lack of memory, or
// be as it is without the failure; only its names may differ, and then with a notice. Prints how often each happened.
#include "mixedframes.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

// The allocator is called before the sanitizers have started.
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))
#define INTERPOSED UNSANITIZED __attribute__((visibility("default")))

static _Atomic long countdown; // to the allocation that fails; 0 while none is to
static bool was_reached;

// Two callers do not survive a failure. One is libdw: the library allocates some room before it calls libdw, and that
// allocation is failed instead. The other is ASan, which asks for the stack of each new thread.
static _Unwind_Reason_Code look_at_caller(struct _Unwind_Context *frame, void *is_spared)
{
	Dl_info caller;
	if (!dladdr((void *)_Unwind_GetIP(frame), &caller))
		return _URC_NO_REASON;
	bool spares = strstr(caller.dli_fname, "/libdw") ||
		      (caller.dli_sname && strcmp(caller.dli_sname, "pthread_getattr_np") == 0);
	*(bool *)is_spared = spares;
	return spares || strstr(caller.dli_fname, "/libelf") ? _URC_END_OF_STACK : _URC_NO_REASON;
}

UNSANITIZED static bool must_fail(void)
{
	if (!countdown || --countdown)
		return false;
	was_reached = true;
	bool is_spared = false;
	_Unwind_Backtrace(look_at_caller, &is_spared);
	if (is_spared)
		return false;
	errno = ENOMEM;
	return true;
}

#define NEXT(function) \
	({ \
		static typeof(function) *next; \
		next ? next : (next = dlsym(RTLD_NEXT, #function)); \
	})

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
INTERPOSED void *malloc(size_t size)
{
	return must_fail() ? NULL : NEXT(malloc)(size);
}

INTERPOSED void *calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : NEXT(calloc)(count, size);
}

INTERPOSED void *realloc(void *old, size_t size)
{
	return must_fail() ? NULL : NEXT(realloc)(old, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

enum { TEXT_SIZE = 1 << 20 };

struct text {
	char bytes[TEXT_SIZE];
	size_t length;
};

struct outcome {
	struct mf_error *error;
	struct text facts, names;
	bool has_notice;
};

#define ADD(text, ...) \
	((text)->length += (size_t)snprintf((text)->bytes + (text)->length, TEXT_SIZE - (text)->length, __VA_ARGS__))

static const char *or_none(const char *text)
{
	return text ? text : "-";
}

static void add_frames(struct outcome *outcome, struct mf_process *process, const mf_site *sites, size_t depth,
		       const struct mf_variable *const *locals)
{
	ADD(&outcome->facts, "  %zu frames\n", depth);
	for (size_t i = 0; i < depth; i++) {
		for (const struct mf_frame *frame = mf_process_frame(process, sites[i]); frame;
		     frame = frame->inlined_into)
			ADD(&outcome->names, "  %s %s:%d %s\n", or_none(frame->function), or_none(frame->file),
			    frame->line, or_none(frame->reason));
		for (const struct mf_variable *variable = locals ? locals[i] : NULL; variable;
		     variable = variable->next)
			ADD(&outcome->facts, "  %s = %s\n", variable->name, variable->value);
	}
}

static void describe(struct outcome *outcome, struct mf_process *process, const struct mf_sample *dump)
{
	ADD(&outcome->facts, "%zu deadlocks\n", dump->deadlock_count);
	for (size_t i = 0; i < dump->thread_count; i++) {
		const struct mf_thread *thread = dump->threads[i];
		ADD(&outcome->facts, "thread %d, GIL %d, %s, %s, %s\n", thread->tid, thread->gil,
		    or_none(thread->syscall), or_none(thread->gap_reason),
		    thread->wait ? thread->wait->text : "no wait");
		ADD(&outcome->names, "thread %s\n", or_none(mf_process_thread_name(process, thread->tid)));
		add_frames(outcome, process, thread->sites, thread->depth, thread->locals);
	}
	for (size_t i = 0; i < dump->task_count; i++) {
		const struct mf_task_stack *task = dump->tasks[i];
		ADD(&outcome->facts, "task %s\n", or_none(task->name));
		add_frames(outcome, process, task->sites, task->depth, task->locals);
	}
	for (const char *notice; (notice = mf_process_next_notice(process));)
		outcome->has_notice |= strstr(notice, "out of memory") != NULL;
}

static void run(const char *kind, const char *what, long failing, struct outcome *ret)
{
	struct mf_process *process = NULL;
	const struct mf_sample *dump;
	ret->facts.length = ret->names.length = 0;
	ret->has_notice = was_reached = false;
	countdown = failing;
	ret->error = strcmp(kind, "core") == 0 ? mf_process_open_core(what, NULL, NULL, 0, &process) :
						 mf_process_open((pid_t)strtol(what, NULL, 10), 0, &process);
	if (!ret->error) {
		mf_process_want(process, MF_WANT_LOCALS | MF_WANT_TASKS | MF_WANT_TASK_LOCALS);
		ret->error = mf_process_dump(process, 0, &dump);
	}
	if (!ret->error)
		describe(ret, process, dump);
	countdown = 0;
	mf_process_close(process);
}

static void require(bool holds, long failing, const char *what, const char *text)
{
	if (!holds) {
		fprintf(stderr, "when allocation %ld fails, %s:\n%s\n", failing, what, text);
		exit(EXIT_FAILURE);
	}
}

int main(int argc, char **argv)
{
	enum { KIND = 1, WHAT, FIRST, STRIDE, ARGUMENTS };
	static struct outcome right;
	static struct outcome got;
	require(argc == ARGUMENTS, 0, "usage", "core|pid WHAT FIRST STRIDE");
	run(argv[KIND], argv[WHAT], 0, &right);
	require(!right.error, 0, "it fails", right.error ? mf_error_message(right.error) : "");
	long errors = 0;
	long notices = 0;
	for (long failing = strtol(argv[FIRST], NULL, 10);; failing += strtol(argv[STRIDE], NULL, 10)) {
		run(argv[KIND], argv[WHAT], failing, &got);
		if (got.error) {
			require(mf_error_kind(got.error) == MF_NO_MEMORY, failing, "the error has another cause",
				mf_error_message(got.error));
			mf_error_free(got.error);
			errors++;
			continue;
		}
		require(strcmp(got.facts.bytes, right.facts.bytes) == 0, failing, "the dump is wrong", got.facts.bytes);
		require(got.has_notice || strcmp(got.names.bytes, right.names.bytes) == 0, failing,
			"names are wrong without a notice", got.names.bytes);
		notices += got.has_notice;
		if (!was_reached)
			break;
	}
	printf("%ld errors, %ld notices\n%s%s", errors, notices, right.facts.bytes, right.names.bytes);
	return EXIT_SUCCESS;
}
