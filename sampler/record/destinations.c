#include "record/destinations.h"

#include "record/output.h"
#include "record/rotation.h"

#include <unistd.h>

// A -f goes with the -o after it, or else with the one before it.
static void choose_formats(struct options *options, const struct format *last_asked)
{
	if (!options->destinations.count)
		list_push(&options->destinations, (struct destination){ 0 });
	struct destination *last = &options->destinations.items[options->destinations.count - 1];
	if (last_asked && last->format && options->destinations.count > 1)
		cli_usage_error("two formats are given for '%s': put each -f before its -o", last->path);
	last->format = last_asked ? last_asked : last->format;
	EACH(destination, &options->destinations)
		destination->format = format_for_path(destination->format, destination->path);
}

static void check_destination(const struct options *options, const struct destination *destination)
{
	const char *path = destination->path;
	if (options->stats_path && output_is_same(options->stats_path, path))
		cli_usage_error("the profile and the statistics cannot both go to '%s'", options->stats_path);
	for (const struct destination *earlier = options->destinations.items; earlier < destination; earlier++)
		if (output_is_same(earlier->path, path))
			cli_usage_error("two outputs cannot both go to '%s'", path);
	if (options->rotation > 0 && (!path || !rotation_pattern_varies(path, options->rotation)))
		cli_usage_error("--rotate needs -o with a time pattern that gives each interval a name of its own, "
				"such as 'app-%%Y%%m%%d-%%H%%M%%S.pprof'");
	if (options->shared.sources.count && destination->format->needs == PROFILE_TIMELINES)
		cli_usage_error(
			"the format %s needs a timeline, which a saved profile lacks: ask for it while recording",
			destination->format->name);
}

void destinations_settle(struct options *options, const struct format *last_asked)
{
	choose_formats(options, last_asked);
	bool has_pprof = false;
	bool can_compare = false;
	EACH(destination, &options->destinations) {
		check_destination(options, destination);
		has_pprof |= destination->format->write == write_pprof;
		can_compare |= destination->format->can_compare;
		options->shared.flags |= destination->format->needs_causes || options->top ? MF_CAUSES : 0;
	}
	if (options->top && !(isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)))
		cli_usage_error("--top needs a terminal as standard input and output");
	if (options->omitted_labels && !has_pprof)
		cli_usage_error("--labels goes with the format pprof");
	if (options->bases.count && !can_compare)
		cli_usage_error("--diff goes with a report, or with a page such as -o diff.html");
}
