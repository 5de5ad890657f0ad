// A wait that polls and enters the kernel in turn, as a message library's does. It does not yield, since on a busy
// machine it would then hardly be caught anywhere else.
#include <time.h>
#include <unistd.h>

enum { POLLS = 200 };

static volatile int arrived;

__attribute__((noinline)) static int poll_queue(void)
{
	int found = 0;
	for (int i = 0; i < POLLS; i++)
		found |= arrived;
	return found;
}

void wait_for_peers(void);
void wait_for_peers(void)
{
	for (struct timespec now; !poll_queue(); clock_gettime(CLOCK_MONOTONIC, &now))
		getppid();
}
