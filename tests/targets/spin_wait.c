// A wait that polls and yields in turn, as a message library's does.
#include <sched.h>
#include <time.h>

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
		sched_yield();
}
