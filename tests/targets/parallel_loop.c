// An OpenMP loop that adds up the CPU time which its threads spend in its body, as against its barriers.
#include <time.h>

#define THREADS 4
#define STEPS 400000
#define NS_PER_SECOND 1e9

double seconds_in_body;
void parallel_loop(void);

static double thread_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / NS_PER_SECOND;
}

static __attribute__((noinline)) void loop_body(void)
{
	for (volatile long step = 0; step < STEPS; step++) {
	}
}

void parallel_loop(void)
{
#pragma omp parallel num_threads(THREADS) reduction(+ : seconds_in_body)
	{
		double start = thread_time();
		loop_body();
		seconds_in_body += thread_time() - start;
	}
}
