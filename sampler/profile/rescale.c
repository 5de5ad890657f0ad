#include "profile/rescale.h"

#include <math.h>

// What one stack gains by rounding is taken from the next, so that the total is right. `looks` are not ticks.
static void rescale_stacks(struct stack_list *stacks, double factor)
{
	uint64_t before = 0;
	EACH(stack, stacks) {
		struct measures *measures = &stack->measures;
		uint64_t count =
			stats_scale_count(before + measures->count, factor) - stats_scale_count(before, factor);
		before += measures->count;
		// A part of the count must stay one: all of it, if it was all.
		double own_factor = measures->count ? (double)count / (double)measures->count : factor;
		measures->count = count;
		measures->in_short_waits = stats_scale_count(measures->in_short_waits, own_factor);
		measures->in_long_turns = stats_scale_count(measures->in_long_turns, own_factor);
		for (size_t i = 0; i < TROUBLES; i++)
			measures->troubles[i] = stats_scale_count(measures->troubles[i], own_factor);
	}
}

void rescale(struct profile *profile, double rate)
{
	double factor = rate / profile->rate;
	profile->rate = rate;
	rescale_stacks(&profile->stacks, factor);
	rescale_stacks(&profile->survey, factor);
	EACH(process, &profile->processes)
		process->ticks = stats_scale_count(process->ticks, factor);
	EACH(thread, &profile->threads)
		thread->count = 0;
	EACH(stack, &profile->stacks)
		profile->threads.items[stack->thread].count += stack->measures.count;
}

static double sum_of(const uint64_t *counts, size_t length)
{
	double sum = 0;
	for (size_t i = 0; i < length; i++)
		sum += (double)counts[i];
	return sum;
}

static double sum_of_stacks(const struct stack_list *stacks)
{
	double sum = 0;
	EACH(stack, stacks) {
		const struct measures *measures = &stack->measures;
		sum += (double)measures->count + (double)measures->looks + (double)measures->in_short_waits +
		       (double)measures->in_long_turns + sum_of(measures->troubles, TROUBLES);
	}
	return sum;
}

static double sum_of_counts(const struct counts *counts)
{
	return (double)counts->ticks + (double)counts->samples + sum_of(counts->troubles, TROUBLES);
}

double rescale_sum_of_counts(const struct profile *profile)
{
	const struct stats *stats = &profile->stats;
	double sum = sum_of_stacks(&profile->stacks) + sum_of_stacks(&profile->survey) + sum_of_counts(&stats->total) +
		     (double)stats->ticks_active + (double)stats->task_looks + (double)stats->task_samples +
		     (double)stats->stops + sum_of(stats->stops_by_length, STATS_BUCKETS);
	for (size_t i = 0; i < STATS_PERIODS; i++)
		sum += sum_of_counts(&stats->periods[i]);
	EACH(cause, &stats->causes)
		sum += (double)cause->count;
	EACH(process, &profile->processes)
		sum += (double)process->ticks;
	return sum;
}
