#include "profile/stats.h"

#include "common/clock.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MEDIAN 50
#define TAIL 99
#define MANTISSA_LIMIT (UINT64_C(1) << STATS_PRECISION_BITS)
#define FIRST_PERIOD_SECONDS 0.0625
#define MAX_CAUSES 100

static const char *const trouble_keys[TROUBLES] = { "ticks_missed", "samples_dropped", "samples_with_gap" };

double stats_period_seconds(const struct stats *stats)
{
	return ldexp(FIRST_PERIOD_SECONDS, (int)stats->period_doublings);
}

static void add_counts(struct counts *sum, struct counts more)
{
	sum->ticks += more.ticks;
	sum->samples += more.samples;
	for (size_t i = 0; i < TROUBLES; i++)
		sum->troubles[i] += more.troubles[i];
}

static void make_room(struct stats *stats, double time)
{
	for (; time >= STATS_PERIODS * stats_period_seconds(stats); stats->period_doublings++) {
		for (size_t i = 1; i < STATS_PERIODS; i++) {
			add_counts(&stats->periods[i / 2], stats->periods[i]);
			stats->periods[i] = (struct counts){ 0 };
		}
	}
}

static void count(struct stats *stats, double time, struct counts more)
{
	make_room(stats, time);
	add_counts(&stats->total, more);
	add_counts(&stats->periods[(size_t)(fmax(time, 0) / stats_period_seconds(stats))], more);
}

static void note_cause(struct stats *stats, enum trouble trouble, const char *reason, uint64_t weight, double from,
		       double until)
{
	reason = reason && stats->causes.count < MAX_CAUSES ? reason : "other";
	EACH(cause, &stats->causes) {
		if (cause->trouble == trouble && strcmp(cause->reason, reason) == 0) {
			cause->count += weight;
			cause->last = until;
			return;
		}
	}
	list_push(&stats->causes,
		  ((struct trouble_cause){ trouble, alloc_copy(reason), weight, fmax(from, 0), until }));
}

void stats_add_ticks(struct stats *stats, double time, uint64_t ticks, bool is_active)
{
	count(stats, time, (struct counts){ .ticks = ticks });
	stats->ticks_active += is_active ? ticks : 0;
}

void stats_add_missed(struct stats *stats, double from, double until, uint64_t missed, const char *reason)
{
	note_cause(stats, TROUBLE_MISSED, reason, missed, from, until);
	make_room(stats, until);
	uint64_t parts = missed < STATS_PERIODS ? missed : STATS_PERIODS;
	for (uint64_t i = 0; i < parts; i++) {
		uint64_t part = missed * (i + 1) / parts - missed * i / parts;
		count(stats, from + (until - from) * (double)i / (double)parts,
		      (struct counts){ .ticks = part, .troubles[TROUBLE_MISSED] = part });
	}
}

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

void stats_add_tasks(struct stats *stats, double time, const struct mf_task_look *look, uint64_t ticks)
{
	if (!ticks)
		return;
	struct counts more = { .troubles[TROUBLE_DROPPED] = ticks * look->dropped };
	if (look->dropped)
		note_cause(stats, TROUBLE_DROPPED, "a task moved on while it was read", ticks * look->dropped, time,
			   time);
	for (size_t i = 0; i < look->chain_count; i++) {
		const struct mf_await_chain *chain = look->chains[i];
		more.samples += ticks * chain->count;
		if (chain->gap_reason) {
			more.troubles[TROUBLE_GAP] += ticks * chain->count;
			note_cause(stats, TROUBLE_GAP, chain->gap_reason, ticks * chain->count, time, time);
		}
	}
	stats->task_samples += more.samples;
	count(stats, time, more);
}

void stats_add_sample(struct stats *stats, double time, const struct mf_sample *sample, uint64_t ticks)
{
	struct counts more = { .troubles[TROUBLE_DROPPED] = ticks * sample->dropped };
	for (size_t i = 0; i < sample->dropped; i++)
		note_cause(stats, TROUBLE_DROPPED, sample->dropped_threads[i]->gap_reason, ticks, time, time);
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct mf_thread *thread = sample->threads[i];
		uint64_t weight = ticks + thread->arrears;
		more.samples += weight;
		if (!thread->complete) {
			more.troubles[TROUBLE_GAP] += weight;
			note_cause(stats, TROUBLE_GAP, thread->gap_reason, weight, time, time);
		}
	}
	count(stats, time, more);
	stats->last_was_kernel = sample->capture != MF_CAPTURE_PTRACE;
	*(stats->last_was_kernel ? &stats->used_kernel : &stats->used_ptrace) |= sample->thread_count > 0;
	stats->stops += sample->stop_count;
	for (size_t i = 0; i < sample->stop_count; i++) {
		stats->stops_by_length[bucket_of(sample->stop_ns[i])]++;
		if (sample->stop_ns[i] > stats->longest_stop_ns)
			stats->longest_stop_ns = sample->stop_ns[i];
	}
}

void stats_copy(struct stats *copy, const struct stats *stats)
{
	*copy = *stats;
	copy->causes = (typeof(copy->causes)){ 0 };
	EACH(cause, &stats->causes) {
		struct trouble_cause own = *cause;
		own.reason = alloc_copy(cause->reason);
		list_push(&copy->causes, own);
	}
}

uint64_t stats_scale_count(uint64_t count, double factor)
{
	return (uint64_t)llround((double)count * factor);
}

static struct counts scaled(const struct counts *counts, double factor)
{
	struct counts result = { .ticks = stats_scale_count(counts->ticks, factor),
				 .samples = stats_scale_count(counts->samples, factor) };
	for (size_t i = 0; i < TROUBLES; i++)
		result.troubles[i] = stats_scale_count(counts->troubles[i], factor);
	return result;
}

void stats_join(struct stats *sum, const struct stats *more, double start, double factor)
{
	sum->seconds = fmax(sum->seconds, start + more->seconds);
	make_room(sum, sum->seconds);
	add_counts(&sum->total, scaled(&more->total, factor));
	for (size_t i = 0; i < STATS_PERIODS; i++) {
		double time = start + fmin((double)i * stats_period_seconds(more), more->seconds);
		add_counts(&sum->periods[(size_t)(time / stats_period_seconds(sum))],
			   scaled(&more->periods[i], factor));
	}
	EACH(cause, &more->causes)
		note_cause(sum, cause->trouble, cause->reason, stats_scale_count(cause->count, factor),
			   start + cause->first, start + cause->last);
	sum->ticks_active += stats_scale_count(more->ticks_active, factor);
	sum->used_kernel |= more->used_kernel;
	sum->used_ptrace |= more->used_ptrace;
	sum->last_was_kernel = more->last_was_kernel;
	sum->task_looks += more->task_looks;
	sum->task_samples += stats_scale_count(more->task_samples, factor);
	sum->stops += more->stops;
	sum->longest_stop_ns = MAX(sum->longest_stop_ns, more->longest_stop_ns);
	for (size_t i = 0; i < STATS_BUCKETS; i++)
		sum->stops_by_length[i] += more->stops_by_length[i];
}

void stats_clear(struct stats *stats)
{
	EACH(cause, &stats->causes)
		free(cause->reason);
	list_free(&stats->causes);
	memset(stats, 0, sizeof *stats);
}

const char *stats_main_reason(const struct stats *stats, enum trouble trouble)
{
	const struct trouble_cause *most = NULL;
	EACH(cause, &stats->causes)
		if (cause->trouble == trouble && (!most || cause->count > most->count))
			most = cause;
	return most ? most->reason : NULL;
}

const char *stats_capture(const struct stats *stats)
{
	if (stats->used_kernel && stats->used_ptrace)
		return "both";
	if (!stats->used_kernel && !stats->used_ptrace && stats->total.samples > stats->task_samples)
		return "unknown";
	return stats->used_kernel || (stats->last_was_kernel && !stats->used_ptrace) ? "kernel" : "ptrace";
}

static double stop_us(const struct stats *stats, unsigned percent)
{
	uint64_t seen = 0;
	for (size_t bucket = 0; bucket < STATS_BUCKETS; bucket++) {
		seen += stats->stops_by_length[bucket];
		if ((double)seen * PERCENT >= (double)stats->stops * percent)
			return (double)bucket_start(bucket) / NS_PER_US;
	}
	return 0;
}

static void write_counts(FILE *stream, const struct counts *counts)
{
	fprintf(stream, "\"ticks\": %" PRIu64 ", \"samples\": %" PRIu64, counts->ticks, counts->samples);
	for (size_t i = 0; i < TROUBLES; i++)
		fprintf(stream, ", \"%s\": %" PRIu64, trouble_keys[i], counts->troubles[i]);
}

void stats_write_json(FILE *stream, const struct stats *stats)
{
	fprintf(stream, "{\"seconds\": %.3f, \"capture\": \"%s\", ", stats->seconds, stats_capture(stats));
	write_counts(stream, &stats->total);
	fprintf(stream, ", \"stops\": %" PRIu64 ", \"stop_us\": {\"p50\": %.1f, \"p99\": %.1f, \"max\": %.1f}",
		stats->stops, stop_us(stats, MEDIAN), stop_us(stats, TAIL), (double)stats->longest_stop_ns / NS_PER_US);
	if (stats->task_looks)
		fprintf(stream, ", \"task_looks\": %" PRIu64 ", \"task_samples\": %" PRIu64, stats->task_looks,
			stats->task_samples);
	fputs(", \"causes\": [", stream);
	EACH(cause, &stats->causes) {
		fprintf(stream, "%s{\"of\": \"%s\", \"reason\": ", cause == stats->causes.items ? "" : ", ",
			trouble_keys[cause->trouble]);
		text_print_json(stream, cause->reason);
		fprintf(stream, ", \"count\": %" PRIu64 ", \"first\": %.3f, \"last\": %.3f}", cause->count,
			cause->first, cause->last);
	}
	fputs("], \"periods\": [", stream);
	double length = stats_period_seconds(stats);
	for (size_t i = 0; i < STATS_PERIODS && (double)i * length <= stats->seconds; i++) {
		fprintf(stream, "%s{\"start\": %.4f, ", i ? ", " : "", (double)i * length);
		write_counts(stream, &stats->periods[i]);
		fputc('}', stream);
	}
	fputs("]}\n", stream);
}
