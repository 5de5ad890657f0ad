// options.h: pstack-mixed's command line.
#pragma once

#include "common/capture.h"
#include "common/list.h"

struct options {
	LIST(pid_t) pids;
	const char *core, *executable, *sysroot;
	enum capture_choice capture;
	unsigned flags, wants;
	pid_t tid;
	bool json, interactive, subprocesses, debug;
	bool no_group, source, full_paths, coloured;
	LIST(const char *) hidden; // the values of --hide
	struct mf_view *view;
};

// Ends the program on bad usage.
struct options options_parse(int argc, char **argv);
void options_free(struct options *options);
