// options.h: poorman-sample's command line.
#pragma once

#include "common/capture.h"
#include "formats/formats.h"

struct options {
	pid_t pid;
	char **command; // given instead of `pid`; ends in NULL
	double rate;
	double duration; // in seconds; infinite without -d
	double rotation; // seconds for each file; 0 without --rotate
	enum mf_mode mode;
	enum capture_choice capture;
	unsigned flags;
	unsigned omitted_labels; // a set of enum profile_label
	bool by_thread, subprocesses, top, debug;
	const struct format *format;
	const char *output_path, *stats_path; // either may be NULL
	LIST(const char *) hidden;	      // the values of --hide
	struct mf_view *view;
};

// Ends the program on bad usage.
struct options options_parse(int argc, char **argv);
