#include "common/clock.h"

#include <time.h>

static double read_seconds(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_SECOND;
}

double clock_now(void)
{
	return read_seconds(CLOCK_MONOTONIC);
}

double clock_cpu_time(void)
{
	return read_seconds(CLOCK_THREAD_CPUTIME_ID);
}
