#include "record/results.h"

#include "profile/trust.h"
#include "record/rotation.h"

#include <unistd.h>

static bool check_pattern(const char *pattern)
{
	struct output trial;
	char *path = rotation_path(pattern, time(NULL));
	bool works = output_check(&trial, path);
	free(path);
	return works;
}

bool results_check(struct results *results, const struct options *options)
{
	if (options->rotation > 0 ? !check_pattern(options->output_path) :
				    !output_check(&results->profile, options->output_path))
		return false;
	if (options->format->is_binary && options->rotation <= 0 && results->profile.stream &&
	    isatty(fileno(results->profile.stream)))
		cli_usage_error("the format %s is binary: name a file with -o", options->format->name);
	return !options->stats_path || output_check(&results->stats, options->stats_path);
}

static struct profile describe(struct session *session, const struct stats *stats)
{
	const struct options *options = &session->options;
	subjects_settle(&session->subjects);
	return (struct profile){
		.subjects = &session->subjects,
		.stats = stats,
		.date = session->interval_date,
		.rate = options->rate,
		.mode = options->mode,
		.python_only = options->flags & MF_PYTHON_ONLY,
		.has_thread_roots = options->by_thread,
		.keeps_threads_apart = options->by_thread || options->format->needs >= PROFILE_THREADS,
		.frames.detail = options->format->detail,
	};
}

static struct profile name_interval(struct session *session)
{
	struct profile profile = describe(session, &session->interval);
	profile_name_stacks(&profile);
	trust_review(&profile);
	return profile;
}

static bool write_profile(struct output *output, const struct format *format, const struct profile *profile)
{
	FILE *stream = output_start(output);
	if (stream)
		format->write(stream, profile);
	return stream && output_finish(output);
}

bool results_write_interval(struct session *session)
{
	struct profile profile = name_interval(session);
	struct output output;
	char *path = rotation_path(session->options.output_path, session->interval_date.tv_sec);
	bool written = output_check(&output, path) && write_profile(&output, session->options.format, &profile);
	free(path);
	profile_free(&profile);
	subjects_report_notices(&session->subjects);
	return written;
}

static bool write_stats(struct output *output, const struct stats *stats)
{
	FILE *stream = output_start(output);
	if (stream)
		stats_write_json(stream, stats);
	return stream && output_finish(output);
}

bool results_write_last(struct results *results, struct session *session,
			void (*before_writing)(struct session *session))
{
	const struct options *options = &session->options;
	bool rotates = options->rotation > 0;
	bool written = !rotates || !session->interval.total.ticks || results_write_interval(session);
	struct profile profile = rotates ? describe(session, &session->run) : name_interval(session);
	if (rotates)
		trust_review(&profile);
	before_writing(session);
	if (options->stats_path)
		written &= write_stats(&results->stats, &session->run);
	bool warnings_are_on_screen =
		!rotates && options->format->write == write_report && output_shares_stderr(&results->profile);
	if (!rotates)
		written &= write_profile(&results->profile, options->format, &profile);
	subjects_report_notices(&session->subjects);
	for (size_t i = 0; !warnings_are_on_screen && i < profile.warnings.count; i++)
		cli_say("%s", profile.warnings.items[i]);
	profile_free(&profile);
	return written;
}
