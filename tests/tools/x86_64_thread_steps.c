// x86_64_thread_steps PID TID COUNT: steps one thread through COUNT instructions while the others run on, and prints
// its machine frames before each, as "KIND PC NAME" with tabs between them. It is the thread's debugger, and passes
// its signals on.
#include "arch/registers.h"
#include "mixedframes.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define TRAP_FLAG 0x100ULL

static pid_t pid;

static void require(bool holds, const char *what)
{
	if (!holds) {
		perror(what);
		exit(EXIT_FAILURE);
	}
}

static void require_success(struct mf_error *error)
{
	require(!error, error ? mf_error_message(error) : "");
}

static int read_memory(void *arg, uint64_t address, void *buffer, size_t size)
{
	struct iovec ours = { buffer, size };
	struct iovec theirs = { (void *)(uintptr_t)address, size };
	return process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size ? MF_HOST_OK : 0;
}

static const char *list_mappings(void *arg)
{
	static char *text;
	static size_t capacity;
	char path[PATH_MAX];
	snprintf(path, sizeof path, "/proc/%d/maps", pid);
	FILE *stream = fopen(path, "r");
	require(stream && getdelim(&text, &capacity, '\0', stream) > 0, path);
	fclose(stream);
	return text;
}

static const char *find_file(void *arg, const char *path, unsigned attempt)
{
	return attempt ? NULL : path;
}

static void print_stack(struct mf_process *process, pid_t tid)
{
	static const char *const kinds[] = { "native", "python", "jit", "gap" };
	struct mf_position position;
	require(mf_position_of_stopped_thread(tid, &position), "registers");
	struct mf_host_registers registers = { .known = position.registers.known,
					       .thread_pointer = position.thread_pointer };
	memcpy(registers.value, position.registers.value, sizeof registers.value);
	const struct mf_host_stack *stack;
	require_success(mf_host_walk(process, tid, &registers, &stack));
	for (size_t i = 0; i < stack->depth; i++) {
		const struct mf_frame *frame = mf_process_frame(process, stack->frames[i]->site);
		while (frame->inlined_into)
			frame = frame->inlined_into;
		const char *name = frame->function ? frame->function : frame->module ? frame->module : frame->reason;
		printf("%s %" PRIx64 " %s\t", frame->language ? frame->language : kinds[frame->kind], frame->pc,
		       name ? name : "?");
	}
	putchar('\n');
}

static uintptr_t signal_to_pass(int status)
{
	unsigned signal = (unsigned)WSTOPSIG(status);
	return signal == SIGTRAP ? 0 : signal;
}

int main(int argc, char **argv)
{
	enum { PID = 1, TID, COUNT, WORDS };
	require(argc == WORDS, "usage");
	pid = (pid_t)strtol(argv[PID], NULL, 10);
	pid_t tid = (pid_t)strtol(argv[TID], NULL, 10);
	struct mf_host host = { pid, true, .read = read_memory, .list_mappings = list_mappings,
				.find_file = find_file };
	struct mf_process *process;
	int status = 0;
	require(ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 && ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 &&
			waitpid(tid, &status, __WALL) == tid,
		"stop");
	require_success(mf_host_open_with_flags(&host, MF_ALL_FRAMES, &process));
	uintptr_t signal = signal_to_pass(status);
	for (long left = strtol(argv[COUNT], NULL, 10); left > 0; left--) {
		print_stack(process, tid);
		require(ptrace(PTRACE_SINGLESTEP, tid, NULL, (void *)signal) == 0 &&
				waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status),
			"step");
		signal = signal_to_pass(status);
	}
	// Once the JVM has saved the flags and restored them, the kernel takes the trap flag for the program's own.
	struct user_regs_struct registers;
	require(ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0, "registers");
	registers.eflags &= ~TRAP_FLAG;
	require(ptrace(PTRACE_SETREGS, tid, NULL, &registers) == 0, "registers");
	require(ptrace(PTRACE_DETACH, tid, NULL, (void *)signal) == 0, "detach");
	mf_process_close(process);
	return EXIT_SUCCESS;
}
