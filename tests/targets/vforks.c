// Children that never get to their exec. Each says its id, and then spins or waits.
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { STACK_SIZE = 1 << 16 };

void by_vfork(int spins);
void on_own_stack(int spins);
void side_by_side(int spins);

static char stack[STACK_SIZE] __attribute__((aligned));

static int linger(void *spins)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	while (*(volatile int *)spins)
		;
	return pause();
}

void by_vfork(int spins)
{
	if (vfork() == 0)	       // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		_exit(linger(&spins)); // NOLINT(clang-analyzer-unix.Vfork)
}

// As posix_spawn does.
void on_own_stack(int spins)
{
	clone(linger, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &spins);
}

// The child shares the memory, but its parent does not wait for it.
void side_by_side(int spins)
{
	clone(linger, stack + sizeof stack, CLONE_VM | SIGCHLD, &spins);
	pause();
}
