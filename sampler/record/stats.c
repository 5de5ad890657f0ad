#include "record/stats.h"

#include <inttypes.h>

#define PERCENT 100
#define MEDIAN 50
#define TAIL 99
#define NS_PER_US 1000.0
#define MANTISSA_LIMIT (UINT64_C(1) << STATS_PRECISION_BITS)

static size_t bucket_of(uint64_t value)
{
	size_t shift = 0;
	while (value >> shift >= MANTISSA_LIMIT)
		shift++;
	return shift << STATS_PRECISION_BITS | value >> shift;
}

static uint64_t bucket_start(size_t bucket)
{
	return (bucket & (MANTISSA_LIMIT - 1)) << (bucket >> STATS_PRECISION_BITS);
}

void stats_add(struct stats *stats, const struct mf_sample *sample, uint64_t ticks)
{
	stats->samples += ticks * sample->thread_count;
	stats->samples_dropped += ticks * sample->dropped;
	for (size_t i = 0; i < sample->thread_count; i++)
		stats->samples_with_gap += ticks * !sample->threads[i]->complete;
	stats->stops += sample->stop_count;
	for (size_t i = 0; i < sample->stop_count; i++) {
		stats->stops_by_length[bucket_of(sample->stop_ns[i])]++;
		if (sample->stop_ns[i] > stats->longest_stop_ns)
			stats->longest_stop_ns = sample->stop_ns[i];
	}
}

uint64_t stats_stop_percentile(const struct stats *stats, unsigned percent)
{
	uint64_t seen = 0;
	for (size_t bucket = 0; bucket < STATS_BUCKETS; bucket++) {
		seen += stats->stops_by_length[bucket];
		if (seen * PERCENT >= stats->stops * percent)
			return bucket_start(bucket);
	}
	return 0;
}

void stats_write_json(FILE *stream, const struct stats *stats)
{
	fprintf(stream,
		"{\"seconds\": %.3f, \"ticks\": %" PRIu64 ", \"ticks_missed\": %" PRIu64 ", \"samples\": %" PRIu64
		", \"samples_with_gap\": %" PRIu64 ", \"samples_dropped\": %" PRIu64 ", \"stops\": %" PRIu64
		", \"stop_us\": {\"p50\": %.1f, \"p99\": %.1f, \"max\": %.1f}}\n",
		stats->seconds, stats->ticks, stats->ticks_missed, stats->samples, stats->samples_with_gap,
		stats->samples_dropped, stats->stops, (double)stats_stop_percentile(stats, MEDIAN) / NS_PER_US,
		(double)stats_stop_percentile(stats, TAIL) / NS_PER_US, (double)stats->longest_stop_ns / NS_PER_US);
}
