// options.h: what the user has asked of poorman-sample.
#pragma once

#include "common/capture.h"
#include "formats/formats.h"

struct destination {
	const char *path; // NULL for standard output; with --rotate, a pattern
	const struct format *format;
};

struct options {
	// One of the following three is given.
	LIST(pid_t) pids;
	char **command;		    // ends in NULL
	LIST(const char *) sources; // the files of --from

	LIST(const char *) bases; // the files of --diff
	LIST(const char *) thread_choices;
	double rate;
	double duration; // in seconds; infinite without -d
	double rotation; // seconds for each file; 0 without --rotate
	enum mf_mode mode;
	enum capture_choice capture;
	unsigned flags;
	unsigned omitted_labels; // a set of enum profile_label
	bool by_thread, subprocesses, merges, tasks, top, debug;
	LIST(struct destination) destinations; // at least one
	const char *stats_path;		       // may be NULL
	LIST(const char *) hidden;	       // the values of --hide
	struct mf_view *view;
	struct mf_view *saved_view; // for saved profiles, whose frames are folded already
};
