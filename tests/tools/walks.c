// walks PID random|step COUNT [direct]: stops a single-threaded process COUNT times, at random or after
// every instruction. For each stop it prints a line with the cached walk and, if asked, one with the direct.
#include "mixedframes.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_RUN_US 300
// Closer looks would only take the CPU that the process needs in order to stop.
#define POLL_US 100
#define LINE_SIZE 512

static void require(bool holds, const char *what)
{
	if (!holds) {
		perror(what);
		exit(EXIT_FAILURE);
	}
}

static void require_success(struct mf_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", mf_error_message(error));
		exit(EXIT_FAILURE);
	}
}

// A stopped thread has no position in /proc until it is off its CPU.
static bool line_has(pid_t pid, const char *file, const char *text)
{
	char line[LINE_SIZE];
	snprintf(line, sizeof line, "/proc/%d/%s", pid, file);
	FILE *stream = fopen(line, "r");
	require(stream && fgets(line, sizeof line, stream), file);
	fclose(stream);
	return strstr(line, text);
}

static void wait_until_stopped(pid_t pid)
{
	while (!line_has(pid, "stat", ") T ") || line_has(pid, "syscall", "running"))
		usleep(POLL_US); // a yield would give a busy machine a whole time slice
}

// The process stays in its group stop throughout, and so is stopped again once we let go.
static void step(pid_t pid)
{
	int status = 0;
	require(ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0 && waitpid(pid, &status, 0) == pid, "seize");
	do {
		// A step with a signal ends at the handler's first instruction.
		uintptr_t signal = WIFSTOPPED(status) && status >> CHAR_BIT == SIGUSR1 ? SIGUSR1 : 0;
		require(ptrace(PTRACE_SINGLESTEP, pid, NULL, (void *)signal) == 0 && waitpid(pid, &status, 0) == pid,
			"step");
	} while (!WIFSTOPPED(status) || status >> CHAR_BIT != SIGTRAP); // with no event
	require(ptrace(PTRACE_DETACH, pid, NULL, NULL) == 0, "detach");
}

static void run_briefly(pid_t pid)
{
	require(kill(pid, SIGCONT) == 0, "continue");
	usleep((useconds_t)(random() % MAX_RUN_US));
	require(kill(pid, SIGSTOP) == 0, "stop");
}

static void print_walk(struct mf_process *process)
{
	static const char *const kinds[] = { "native", "python", "jit", "gap" };
	const struct mf_sample *dump;
	wait_until_stopped(mf_process_pid(process));
	require_success(mf_process_dump(process, 0, &dump));
	const struct mf_thread *thread = dump->threads[0];
	for (size_t i = 0; i < thread->depth; i++) {
		const struct mf_frame *frame = mf_process_frame(process, thread->sites[i]);
		while (frame->inlined_into)
			frame = frame->inlined_into;
		const char *name = frame->function ? frame->function : frame->module ? frame->module : frame->reason;
		printf("%s %" PRIu64 " %s\t", kinds[frame->kind], frame->pc ? frame->pc : (uint64_t)frame->line,
		       name ? name : "?");
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	enum { PID = 1, HOW, COUNT, DIRECT };
	require(argc >= DIRECT, "usage");
	pid_t pid = (pid_t)strtol(argv[PID], NULL, 10);
	prctl(PR_SET_TIMERSLACK, 1UL);
	struct mf_process *cached;
	struct mf_process *direct;
	require_success(mf_process_open(pid, MF_ALL_FRAMES, &cached));
	require_success(mf_process_open(pid, MF_ALL_FRAMES | MF_NO_CACHE, &direct));
	run_briefly(pid);
	for (long left = strtol(argv[COUNT], NULL, 10); left > 0; left--) {
		print_walk(cached);
		if (argv[DIRECT])
			print_walk(direct);
		wait_until_stopped(pid);
		(strcmp(argv[HOW], "step") == 0 ? step : run_briefly)(pid);
	}
	mf_process_close(cached);
	mf_process_close(direct);
	return EXIT_SUCCESS;
}
