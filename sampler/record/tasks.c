#include "record/tasks.h"

#include "common/cli.h"
#include "common/clock.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#define SHORTEST_INTERVAL 0.01 // seconds
// Looks get one part in so many of our time. Where no CPU is idle, we take that time from the target.
#define TIME_RATIO 60
#define TIME_RATIO_WHEN_CROWDED 150
// Above this rate the user has asked for more detail at a higher cost, and the ratios fall in proportion.
#define RATE_FOR_RATIOS 100
#define LEAST_TIME_RATIO 25 // ticks are missed during a long look
#define IDLE_CPU_MARGIN 0.5 // by which the load must be below the number of CPUs

void task_looks_start(struct task_looks *looks, const struct options *options)
{
	*looks = (struct task_looks){ 0 };
	pacer_start(&looks->pacer, options->tasks);
}

static bool has_idle_cpu(void)
{
	cpu_set_t allowed;
	double load;
	int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
	return cpus > 1 && getloadavg(&load, 1) == 1 && load < cpus - IDLE_CPU_MARGIN;
}

static double time_ratio(double rate)
{
	double ratio = has_idle_cpu() ? TIME_RATIO : TIME_RATIO_WHEN_CROWDED;
	return fmax(ratio * fmin(RATE_FOR_RATIOS / rate, 1), LEAST_TIME_RATIO);
}

void task_looks_take(struct task_looks *looks, struct recording *recording, double time)
{
	double start = clock_cpu_time();
	recording_look_at_tasks(recording, time);
	// The first look has much to learn, and says nothing of what later ones cost.
	double cost = looks->has_begun ? clock_cpu_time() - start : 0;
	double rate = recording->options->rate;
	double interval = fmax(cost * time_ratio(rate), fmax(SHORTEST_INTERVAL, 1 / rate));
	pacer_schedule(&looks->pacer, time, interval);
	looks->has_begun = true;
}
