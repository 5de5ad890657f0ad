// stats.h: how a recording went.
#pragma once

#include "mixedframes.h"

#include <stdio.h>

// Lengths of stops are kept to this many significant bits, in buckets that cover all of 64 bits.
#define STATS_PRECISION_BITS 6
#define STATS_BUCKETS (64 << STATS_PRECISION_BITS)

struct stats {
	double seconds;
	uint64_t ticks, ticks_missed; // the first includes the second
	uint64_t samples, samples_with_gap, samples_dropped;
	uint64_t stops, longest_stop_ns;
	uint64_t stops_by_length[STATS_BUCKETS];
};

void stats_add(struct stats *stats, const struct mf_sample *sample, uint64_t ticks);
// In nanoseconds; 0 if there was no stop.
uint64_t stats_stop_percentile(const struct stats *stats, unsigned percent);
void stats_write_json(FILE *stream, const struct stats *stats);
