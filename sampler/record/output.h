// output.h: a file that is checked before the recording and written afterwards. A regular file is replaced only by a
// complete new file. A function that fails prints a message.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct output {
	const char *path;
	char link_target[PATH_MAX];
	char *temporary_path;
	FILE *stream;
	bool is_stream; // it is written in place, as a pipe is
};

// NULL or "-" means standard output.
bool output_is_same(const char *path, const char *other_path);
bool output_check(struct output *output, const char *path);
bool output_shares_stderr(const struct output *output);
// Gives NULL on failure. After a success, call output_finish.
FILE *output_start(struct output *output);
bool output_finish(struct output *output);
