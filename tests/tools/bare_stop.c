// bare_stop PID HZ SECONDS: the least that a ptrace sampler can do. It stops the process, reads its
// registers and resumes it, and at the end prints how often.
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>

#define NS_PER_SECOND 1000000000L

int main(int argc, char **argv)
{
	enum { PID = 1, RATE, SECONDS, ARGUMENTS };
	if (argc != ARGUMENTS)
		return EXIT_FAILURE;
	pid_t pid = (pid_t)strtol(argv[PID], NULL, 10);
	long rate = strtol(argv[RATE], NULL, 10);
	long stops = rate * strtol(argv[SECONDS], NULL, 10);
	struct timespec next;
	struct user_regs_struct registers;
	clock_gettime(CLOCK_MONOTONIC, &next);
	int failed = ptrace(PTRACE_SEIZE, pid, NULL, NULL) != 0;
	for (long i = 0; i < stops && !failed; i++) {
		next.tv_nsec += NS_PER_SECOND / rate;
		next.tv_sec += next.tv_nsec / NS_PER_SECOND;
		next.tv_nsec %= NS_PER_SECOND;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		failed = ptrace(PTRACE_INTERRUPT, pid, NULL, NULL) || waitpid(pid, NULL, __WALL) != pid ||
			 ptrace(PTRACE_GETREGSET, pid, (void *)NT_PRSTATUS,
				&(struct iovec){ &registers, sizeof registers }) ||
			 ptrace(PTRACE_CONT, pid, NULL, NULL);
	}
	if (failed)
		perror("bare_stop");
	else
		printf("%ld\n", stops);
	return failed;
}
