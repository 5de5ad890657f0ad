// Waits under exit(), which has no epilogue to follow.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void linger(void)
{
	dprintf(STDOUT_FILENO, "ready\n");
	for (;;)
		pause();
}

__attribute__((noinline)) static void leave(void)
{
	exit(EXIT_SUCCESS);
}

int main(void)
{
	atexit(linger);
	leave();
}
