// formats.h: the ways to write a profile. Adding one is a file with its writer, and an entry in formats.c.
#pragma once

#include "formats/recording.h"

struct format {
	const char *name;
	const char *const *suffixes; // of the file names that pick it; ends in NULL
	void (*write)(FILE *stream, const struct recording *recording);
};

// Both end the program with a usage error if there is no such format. `path` may be NULL.
const struct format *format_by_name(const char *name);
const struct format *format_for_path(const char *path);

void write_report(FILE *stream, const struct recording *recording);
void write_folded(FILE *stream, const struct recording *recording);
