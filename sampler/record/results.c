#include "record/results.h"

#include "common/reserve.h"
#include "record/naming.h"
#include "record/rotation.h"

#include <fcntl.h>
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
				    !output_check(&results->profile_output, options->output_path))
		return false;
	if (options->format->is_binary && options->rotation <= 0 && results->profile_output.stream &&
	    isatty(fileno(results->profile_output.stream)))
		cli_usage_error("the format %s is binary: name a file with -o", options->format->name);
	results->spare = open("/", O_PATH | O_CLOEXEC);
	return !options->stats_path || output_check(&results->stats_output, options->stats_path);
}

static bool write_profile(struct output *output, const struct format *format, const struct profile *profile)
{
	FILE *stream = output_start(output);
	if (stream)
		format->write(stream, profile);
	return stream && output_finish(output);
}

bool results_write_interval(struct recording *recording)
{
	struct profile *profile = naming_make_profile(recording);
	struct output output;
	char *path = rotation_path(recording->options->output_path, profile->date.tv_sec);
	bool written = output_check(&output, path) && write_profile(&output, recording->options->format, profile);
	free(path);
	profile_destroy(profile);
	subjects_report_notices(&recording->subjects);
	return written;
}

static bool write_stats(struct output *output, const struct stats *stats)
{
	FILE *stream = output_start(output);
	if (stream)
		stats_write_json(stream, stats);
	return stream && output_finish(output);
}

bool results_prepare(struct results *results, struct recording *recording)
{
	// The library reads debug information first, so that it cannot use up the memory that the profile needs.
	reserve_release(RESERVE_FOR_LIBRARY);
	naming_name_sites(recording);
	reserve_release(RESERVE_FOR_PROFILE);
	if (recording->options->rotation <= 0) {
		results->profile = naming_make_profile(recording);
		return true;
	}
	bool written = !recording->interval.total.ticks || results_write_interval(recording);
	results->profile = naming_make_overview(recording);
	return written;
}

bool results_write(struct results *results, struct recording *recording)
{
	const struct options *options = recording->options;
	bool rotates = options->rotation > 0;
	if (results->spare >= 0)
		close(results->spare);
	bool written = !options->stats_path || write_stats(&results->stats_output, &recording->run);
	bool warnings_are_on_screen =
		!rotates && options->format->write == write_report && output_shares_stderr(&results->profile_output);
	if (!rotates)
		written &= write_profile(&results->profile_output, options->format, results->profile);
	subjects_report_notices(&recording->subjects);
	for (size_t i = 0; !warnings_are_on_screen && i < results->profile->warnings.count; i++)
		cli_say("%s", results->profile->warnings.items[i]);
	profile_destroy(results->profile);
	results->profile = NULL;
	return written;
}
