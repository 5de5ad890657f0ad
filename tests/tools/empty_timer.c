// empty_timer HZ SECONDS: the least that a sampler in the kernel can cost. A timer interrupts each CPU, and nothing is
// recorded. It prints how often that was.
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000UL

int main(int argc, char **argv)
{
	enum { RATE = 1, SECONDS, ARGUMENTS };
	if (argc != ARGUMENTS)
		return EXIT_FAILURE;
	unsigned long rate = strtoul(argv[RATE], NULL, 10);
	unsigned long seconds = strtoul(argv[SECONDS], NULL, 10);
	struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					 .size = sizeof timer,
					 .config = PERF_COUNT_SW_CPU_CLOCK,
					 .sample_period = NS_PER_SECOND / rate };
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		if (syscall(SYS_perf_event_open, &timer, -1, cpu, -1, 0) < 0) {
			perror("empty_timer");
			return EXIT_FAILURE;
		}
	}
	sleep((unsigned)seconds);
	printf("%lu\n", rate * seconds);
	return EXIT_SUCCESS;
}
