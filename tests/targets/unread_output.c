// Waits for a child that has filled a pipe. Its frames need a register that only a stop gives: on x86-64 if it is
// built with -O0, and on Arm since syscall() is a leaf.
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static char output[1000000];

int main(void)
{
	int ends[2];
	if (pipe(ends) != 0)
		return 1;
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		return write(ends[1], output, sizeof output) < 0;
	}
	puts("ready");
	fflush(stdout);
	syscall(SYS_wait4, -1, NULL, 0, NULL);
}
