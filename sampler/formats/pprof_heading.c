#include "formats/pprof_heading.h"

// To be freed.
static struct pprof_counts *make_counts(const struct counts *counts)
{
	struct pprof_counts *message = alloc_zeroed(1, sizeof *message);
	*message = (struct pprof_counts){
		.base.descriptor = &pprof_counts_descriptor,
		.ticks = counts->ticks,
		.samples = counts->samples,
		.missed = counts->troubles[TROUBLE_MISSED],
		.dropped = counts->troubles[TROUBLE_DROPPED],
		.gaps = counts->troubles[TROUBLE_GAP],
	};
	return message;
}

// To be freed.
static struct pprof_cause *make_cause(struct pprof_stream *stream, const struct trouble_cause *cause)
{
	struct pprof_cause *message = alloc_zeroed(1, sizeof *message);
	*message = (struct pprof_cause){
		.base.descriptor = &pprof_cause_descriptor,
		.trouble = cause->trouble,
		.reason = pprof_text(stream, cause->reason),
		.count = cause->count,
		.first = cause->first,
		.last = cause->last,
	};
	return message;
}

// The result borrows from `stats`.
static struct pprof_stats make_stats(struct pprof_stream *stream, const struct stats *stats)
{
	struct pprof_stats message = {
		.base.descriptor = &pprof_stats_descriptor,
		.seconds = stats->seconds,
		.total = alloc_zeroed(1, sizeof(void *)),
		.total_count = 1,
		.ticks_active = stats->ticks_active,
		.periods = alloc_zeroed(STATS_PERIODS, sizeof(void *)),
		.periods_count = STATS_PERIODS,
		.period_doublings = stats->period_doublings,
		.causes = alloc_zeroed(stats->causes.count, sizeof(void *)),
		.used_kernel = stats->used_kernel,
		.used_ptrace = stats->used_ptrace,
		.last_was_kernel = stats->last_was_kernel,
		.task_looks = stats->task_looks,
		.task_samples = stats->task_samples,
		.stops = stats->stops,
		.longest_stop_ns = stats->longest_stop_ns,
		.stops_by_length = (uint64_t *)stats->stops_by_length,
		.stops_by_length_count = STATS_BUCKETS,
	};
	message.total[0] = make_counts(&stats->total);
	for (size_t i = 0; i < STATS_PERIODS; i++)
		message.periods[i] = make_counts(&stats->periods[i]);
	EACH(cause, &stats->causes)
		message.causes[message.causes_count++] = make_cause(stream, cause);
	while (message.stops_by_length_count && !stats->stops_by_length[message.stops_by_length_count - 1])
		message.stops_by_length_count--;
	return message;
}

static void free_stats(struct pprof_stats *message)
{
	free(message->total[0]);
	for (size_t i = 0; i < message->periods_count; i++)
		free(message->periods[i]);
	for (size_t i = 0; i < message->causes_count; i++)
		free(message->causes[i]);
	free(message->total);
	free(message->periods);
	free(message->causes);
}

static void put_process(struct pprof_stream *stream, const struct process_info *process)
{
	struct pprof_process message = {
		.base.descriptor = &pprof_process_descriptor,
		.pid = (uint32_t)process->pid,
		.ticks = process->ticks,
		.runtimes = alloc_zeroed(process->runtimes.count, 2 * sizeof(uint64_t)),
		.languages = alloc_zeroed(process->runtimes.count, sizeof(uint64_t)),
	};
	message.host = pprof_text(stream, process->host);
	message.command = pprof_text(stream, process->command);
	message.program_path = pprof_text(stream, process->program_path);
	message.program_build_id = pprof_text(stream, process->program_build_id);
	EACH(runtime, &process->runtimes) {
		message.runtimes[message.runtimes_count++] = pprof_text(stream, runtime->title);
		message.runtimes[message.runtimes_count++] = pprof_text(stream, runtime->version);
		message.languages[message.languages_count++] = pprof_text(stream, runtime->language);
	}
	pprof_put(stream, (struct pprof_profile){ PROTOBUF_PART(processes, &message) });
	free(message.runtimes);
	free(message.languages);
}

static void put_thread(struct pprof_stream *stream, const struct profile_thread *thread)
{
	struct pprof_thread message = {
		.base.descriptor = &pprof_thread_descriptor,
		.process = thread->process,
		.tid = (uint32_t)thread->tid,
		.name = pprof_text(stream, thread->name),
	};
	pprof_put(stream, (struct pprof_profile){ PROTOBUF_PART(threads, &message) });
}

void pprof_put_heading(struct pprof_stream *stream, const struct profile *profile)
{
	struct pprof_stats stats = make_stats(stream, &profile->stats);
	struct pprof_heading heading = {
		.base.descriptor = &pprof_heading_descriptor,
		.version = PPROF_VERSION,
		.rate = profile->rate,
		.mode = profile->mode,
		.python_only = profile->python_only,
		.infers_workers = profile->infers_workers,
		.has_states = profile->has_states,
		.has_causes = profile->has_causes,
		.is_whole_run = profile->is_whole_run,
		.has_process_roots = profile->has_process_roots,
		.has_thread_roots = profile->has_thread_roots,
		.ran_out_of_memory = profile->ran_out_of_memory,
		.lacks_some_threads = profile->lacks_some_threads,
		PROTOBUF_PART(stats, &stats),
		.warnings = alloc_zeroed(profile->warnings.count, sizeof(uint64_t)),
	};
	EACH(warning, &profile->warnings)
		heading.warnings[heading.warnings_count++] = pprof_text(stream, *warning);
	pprof_put(stream, (struct pprof_profile){ PROTOBUF_PART(headings, &heading) });
	free(heading.warnings);
	free_stats(&stats);
	EACH(process, &profile->processes)
		put_process(stream, process);
	EACH(thread, &profile->threads)
		put_thread(stream, thread);
}
