// formats.h: the ways to write a profile. A new format is a file with its writer, and an entry in formats.c.
#pragma once

#include "profile/profile.h"

struct format {
	const char *name;
	const char *const *suffixes; // of the file names that pick the format; ends in NULL
	void (*write)(FILE *stream, const struct profile *profile);
	enum profile_keeps needs;
	unsigned detail;	  // enum frame_detail
	unsigned readable_detail; // more, except with --raw-names
	bool is_binary, needs_causes;
	bool has_no_roots; // it tells processes and threads apart in its own way
	bool can_compare;  // the writer shows a profile's `comparison`
};

// Ends the program with a usage error if there is no such format.
const struct format *format_by_name(const char *name);
// The format that the path's ending picks, among the formats with the name of `asked`. Either argument may be NULL.
const struct format *format_for_path(const struct format *asked, const char *path);

void write_report(FILE *stream, const struct profile *profile);
void write_folded(FILE *stream, const struct profile *profile);
void write_flame_page(FILE *stream, const struct profile *profile);
void write_flame_picture(FILE *stream, const struct profile *profile);
void write_speedscope(FILE *stream, const struct profile *profile);
void write_chrometrace(FILE *stream, const struct profile *profile);
void write_pprof(FILE *stream, const struct profile *profile);
