#include "record/tasks.h"

#include "common/cli.h"

#include <math.h>
#include <string.h>

#define SHORTEST_INTERVAL 0.01 // seconds
// Looks get one part in this many of our time. No more than that share of the ticks can be missed for them.
#define TIME_RATIO 25
#define HALF 0.5

void task_looks_start(struct task_looks *looks, const struct options *options)
{
	*looks = (struct task_looks){ .next = options->tasks ? 0 : INFINITY };
	double now = cli_now(); // its low bits do for a seed
	memcpy(looks->random_state, &now, sizeof looks->random_state);
}

void task_looks_take(struct task_looks *looks, struct recording *recording, double time)
{
	double start = cli_cpu_time();
	recording_look_at_tasks(recording, time);
	// The first look has much to learn, and says nothing of what later ones cost.
	double cost = looks->has_begun ? cli_cpu_time() - start : 0;
	double interval = fmax(cost * TIME_RATIO, fmax(SHORTEST_INTERVAL, 1 / recording->options->rate));
	// At random, so that a periodic workload cannot keep step.
	looks->next = time + interval * (HALF + erand48(looks->random_state));
	looks->has_begun = true;
}
