#include "formats/formats.h"

#include "common/cli.h"

#include <string.h>

// The first is the default.
static const struct format formats[] = {
	{ "report", (const char *const[]){ ".txt", NULL }, write_report },
	{ "folded", (const char *const[]){ ".folded", ".collapsed", NULL }, write_folded },
};
#define FORMAT_NAMES "report or folded"

// Whoever gives such a name does not expect a text report in it.
static const char *const other_suffixes[] = { ".svg", ".html", ".json", ".pprof", ".pb", ".gz", NULL };

const struct format *format_by_name(const char *name)
{
	for (size_t i = 0; i < COUNT(formats); i++)
		if (strcmp(formats[i].name, name) == 0)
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

const struct format *format_for_path(const char *path)
{
	for (size_t i = 0; path && i < COUNT(formats); i++)
		if (has_suffix(path, formats[i].suffixes))
			return &formats[i];
	if (path && has_suffix(path, other_suffixes))
		cli_usage_error("no format goes with the name '%s': use -f with " FORMAT_NAMES, path);
	return &formats[0];
}
