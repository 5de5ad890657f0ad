// options.h: what the user has asked of poorman-sample.
#pragma once

#include "common/shared_options.h"
#include "formats/formats.h"

struct destination {
	const char *path; // NULL for standard output; with --rotate, a pattern
	const struct format *format;
};

struct options {
	struct shared_options shared;
	char **command;		  // ends in NULL; NULL if processes or files are named instead
	LIST(const char *) bases; // the files of --diff
	LIST(const char *) thread_choices;
	double rate;
	double duration; // in seconds; infinite without -d
	double rotation; // seconds for each file; 0 without --rotate
	enum mf_mode mode;
	unsigned omitted_labels; // a set of enum profile_label
	bool by_thread, tasks, top;
	LIST(struct destination) destinations; // at least one
	const char *stats_path;		       // may be NULL
	struct mf_view *view;
	struct mf_view *saved_view; // for saved profiles, whose frames are folded already
};
