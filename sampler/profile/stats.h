// stats.h: how a recording went. Times are seconds from the recording's start. A zeroed struct stats is empty.
#pragma once

#include "common/list.h"

// Lengths of stops are kept to this many significant bits, in buckets that cover all of 64 bits.
#define STATS_PRECISION_BITS 6
#define STATS_BUCKETS (64 << STATS_PRECISION_BITS)
#define STATS_PERIODS 64

#define STATS_SUSPENDED "the sampler was suspended"

// The ways in which a tick falls short: the tick was missed, a thread's sample was dropped, or a stack has a gap.
enum trouble { TROUBLE_MISSED, TROUBLE_DROPPED, TROUBLE_GAP, TROUBLES };

struct counts {
	uint64_t ticks;	  // missed ticks included
	uint64_t samples; // samples with a gap included
	uint64_t troubles[TROUBLES];
};

struct trouble_cause {
	enum trouble trouble;
	char *reason;
	uint64_t count;
	double first, last;
};

struct stats {
	double seconds;
	struct counts total;
	uint64_t ticks_active; // ticks at which some thread ran, or was sampled
	// The counts for equal periods of time. When time outgrows the periods, neighbours are joined in pairs.
	struct counts periods[STATS_PERIODS];
	unsigned period_doublings;
	LIST(struct trouble_cause) causes;
	bool used_kernel, used_ptrace; // for some stack
	bool last_was_kernel;
	uint64_t task_looks, task_samples; // with --tasks; those samples are among the total
	uint64_t stops, longest_stop_ns;
	uint64_t stops_by_length[STATS_BUCKETS];
};

void stats_add_ticks(struct stats *stats, double time, uint64_t ticks, bool is_active);
// The missed ticks were due between `from` and `until`.
void stats_add_missed(struct stats *stats, double from, double until, uint64_t missed, const char *reason);
void stats_add_sample(struct stats *stats, double time, const struct mf_sample *sample, uint64_t ticks);
void stats_add_tasks(struct stats *stats, double time, const struct mf_task_look *look, uint64_t ticks);
// Replaces `copy`, which must be empty.
void stats_copy(struct stats *copy, const struct stats *stats);
// Adds the statistics of a recording that began at `start`. `factor` turns its ticks into those of the sum's rate.
void stats_join(struct stats *sum, const struct stats *more, double start, double factor);
void stats_clear(struct stats *stats);

// Rounded.
uint64_t stats_scale_count(uint64_t count, double factor);
double stats_period_seconds(const struct stats *stats);
// The most frequent reason for the trouble; NULL if there was no such trouble.
const char *stats_main_reason(const struct stats *stats, enum trouble trouble);
// "kernel", "ptrace" or "both"; "unknown" for another program's file.
const char *stats_capture(const struct stats *stats);
void stats_write_json(FILE *stream, const struct stats *stats);
