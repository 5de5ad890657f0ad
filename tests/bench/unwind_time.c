// unwind_time PID: the nanoseconds for each frame of a warm walk of a single-threaded process: ours, then that of
// libunwind-ptrace with its cache.
#include "process/process.h"
#include "unwind/walk.h"

#include <libunwind-ptrace.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { OUR_WALKS = 20000, THEIR_WALKS = 100, CACHE_ENTRIES = 4096 };

static void require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "unwind_time: cannot %s\n", what);
		exit(EXIT_FAILURE);
	}
}

// The dump of a stopped process leaves its instant in the handle.
static double time_ours(pid_t pid, size_t *depth)
{
	struct mf_process *process;
	const struct mf_sample *dump;
	require(!mf_process_open(pid, 0, &process) && !mf_process_dump(process, 0, &dump), "dump");
	struct mf_instant *instant = &process->capture.attempt.instant;
	uint64_t start = mf_now();
	for (int i = 0; i < OUR_WALKS; i++)
		mf_walk(&process->program.walker, (struct mf_unwind_hooks){ 0 }, &instant->thread.position.registers,
			&instant->snapshot, 0, &instant->native);
	double time = (double)(mf_now() - start) / OUR_WALKS;
	require(instant->native.end == MF_UNWIND_ROOT, "reach the root");
	*depth = instant->native.frames.count;
	mf_process_close(process);
	return time / (double)*depth;
}

static double time_theirs(pid_t pid, size_t depth)
{
	require(ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0 && waitpid(pid, NULL, 0) == pid, "attach");
	unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
	unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
	unw_set_cache_size(space, CACHE_ENTRIES, 0);
	void *context = _UPT_create(pid);
	uint64_t start = 0;
	for (int i = -1; i < THEIR_WALKS; i++) {
		unw_cursor_t cursor;
		size_t frames = 1;
		start = i ? start : mf_now(); // the first walk fills the cache
		require(unw_init_remote(&cursor, space, context) == 0, "start a walk");
		while (unw_step(&cursor) > 0)
			frames++;
		require(frames == depth, "find the same frames");
	}
	return (double)(mf_now() - start) / THEIR_WALKS / (double)depth;
}

int main(int argc, char **argv)
{
	require(argc == 2, "do without a process id");
	pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
	size_t depth;
	double ours = time_ours(pid, &depth);
	printf("%.1f %.1f\n", ours, time_theirs(pid, depth));
	return EXIT_SUCCESS;
}
