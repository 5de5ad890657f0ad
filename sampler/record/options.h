// options.h: poorman-sample's command line.
#pragma once

#include "formats/formats.h"

struct options {
	pid_t pid;
	char **command; // in its place; ends in NULL
	double rate;
	double duration; // infinite if none was given
	double rotation; // 0 for one file
	enum mf_mode mode;
	unsigned flags;
	bool by_thread, subprocesses, top;
	const struct format *format;
	const char *output_path, *stats_path; // either may be NULL
};

// Ends the program on bad usage.
struct options options_parse(int argc, char **argv);
