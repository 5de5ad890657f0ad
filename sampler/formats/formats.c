#include "formats/formats.h"

#include "common/cli.h"

#include <string.h>
#include <strings.h>

#define SUFFIXES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define TEXT_DETAIL (DETAIL_PYTHON_LINES | DETAIL_GUESSED)
#define ALL_LINES (DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES)

// The first format is the default, and the first ending that fits a name counts.
static const struct format formats[] = {
	{ "report", SUFFIXES(".txt"), write_report, PROFILE_GIL_HOLDERS, TEXT_DETAIL, .needs_causes = true,
	  .has_no_roots = true, .can_compare = true },
	{ "folded", SUFFIXES(".folded", ".collapsed"), write_folded, .detail = TEXT_DETAIL },
	{ "flamegraph", SUFFIXES(".html", ".htm"), write_flame_page, PROFILE_THREADS,
	  .detail = TEXT_DETAIL | DETAIL_JIT_RUN, .readable_detail = ALL_LINES, .can_compare = true },
	{ "flamegraph", SUFFIXES(".svg"), write_flame_picture, .detail = DETAIL_JIT_RUN },
	{ "chrometrace", SUFFIXES(".trace"), write_chrometrace, PROFILE_TIMELINES, .needs_causes = true },
	{ "speedscope", SUFFIXES(".json", ".speedscope"), write_speedscope, PROFILE_TIMELINES,
	  .readable_detail = ALL_LINES, .needs_causes = true },
	{ "pprof", SUFFIXES(".pprof", ".pb.gz", ".pprof.gz"), write_pprof, PROFILE_THREADS, DETAIL_ALL,
	  .is_binary = true, .needs_causes = true },
};
#define FORMAT_NAMES "report, folded, flamegraph, speedscope, chrometrace or pprof"

// A user who gives a file such an ending does not expect a text report.
static const char *const other_suffixes[] = { ".png", ".pdf", ".pb", ".gz", ".prof", NULL };

const struct format *format_by_name(const char *name)
{
	for (size_t i = 0; i < COUNT(formats); i++)
		if (strcasecmp(formats[i].name, name) == 0)
			return &formats[i];
	cli_usage_error("unknown format '%s': use " FORMAT_NAMES, name);
}

static bool has_suffix(const char *path, const char *const *suffixes)
{
	size_t length = strlen(path);
	for (; *suffixes; suffixes++)
		if (length >= strlen(*suffixes) && strcasecmp(path + length - strlen(*suffixes), *suffixes) == 0)
			return true;
	return false;
}

const struct format *format_for_path(const struct format *asked, const char *path)
{
	for (size_t i = 0; path && i < COUNT(formats); i++)
		if (has_suffix(path, formats[i].suffixes) && (!asked || strcmp(asked->name, formats[i].name) == 0))
			return &formats[i];
	if (!asked && path && has_suffix(path, other_suffixes))
		cli_usage_error("no format goes with the name '%s': use -f with " FORMAT_NAMES, path);
	return asked ? asked : &formats[0];
}
