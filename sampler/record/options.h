// options.h: poorman-sample's command line.
#pragma once

#include "formats/formats.h"

struct options {
	pid_t pid;
	double rate;
	double duration; // 0: until a signal, or the target's end
	enum mf_mode mode;
	unsigned flags;
	bool by_thread;
	const struct format *format;
	const char *output_path, *stats_path; // either may be NULL
};

// Ends the program on bad usage.
struct options options_parse(int argc, char **argv);
const char *options_mode_name(enum mf_mode mode);
