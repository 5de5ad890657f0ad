#include "record/results.h"

#include "common/reserve.h"
#include "record/naming.h"

#include <fcntl.h>
#include <unistd.h>

bool results_check(struct results *results, const struct options *options)
{
	if (!outputs_check(&results->outputs, options))
		return false;
	results->spare = open("/", O_PATH | O_CLOEXEC);
	return !options->stats_path || output_check(&results->stats_output, options->stats_path);
}

bool results_write_interval(struct results *results, struct recording *recording)
{
	struct profile *profile = naming_make_profile(recording);
	bool written = outputs_write(&results->outputs, profile);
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
	bool written = !recording->interval.total.ticks || results_write_interval(results, recording);
	results->profile = naming_make_overview(recording);
	return written;
}

bool results_write(struct results *results, struct recording *recording)
{
	const struct options *options = recording->options;
	if (results->spare >= 0)
		close(results->spare);
	bool written = !options->stats_path || write_stats(&results->stats_output, &recording->run);
	if (options->rotation <= 0)
		written &= outputs_write(&results->outputs, results->profile);
	subjects_report_notices(&recording->subjects);
	outputs_warn(&results->outputs, results->profile);
	return written;
}

void results_free(struct results *results)
{
	profile_destroy(results->profile);
	outputs_free(&results->outputs);
}
