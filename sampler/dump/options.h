// options.h: pstack-mixed's command line.
#pragma once

#include "common/shared_options.h"
#include "dump/value_options.h"

struct options {
	struct shared_options shared;
	const char *core, *executable, *sysroot;
	unsigned wants;
	struct value_options values;
	pid_t tid;
	bool json, interactive;
	bool no_group, source, full_paths, coloured;
	struct mf_view *view;
};

// Ends the program on bad usage.
struct options options_parse(int argc, char **argv);
void options_free(struct options *options);
