// sources.h: the target's source files: their lines, and short forms of their paths.
#pragma once

#include "common/list.h"

struct source {
	char *path;
	char *text;
	LIST(char *) lines; // pointers into `text`; empty if the file cannot be read
};

// A zeroed struct is empty.
struct sources {
	LIST(struct source *) all;
};

// Each file is read once.
const struct source *sources_get(struct sources *sources, struct mf_process *process, const char *path);
void sources_free(struct sources *sources);

// The end of `path`, as an import, or a user in `directory`, would name the file. `directory` may be NULL.
const char *source_short_path(const char *path, const char *directory);
