// sources.h: the target's source files: their lines, and short forms of their paths.
#pragma once

#include "common/list.h"

struct source {
	char *file;		// as frames name it
	struct mf_source *text; // NULL if the file cannot be read
	char *complaint;	// why lines are missing or may look wrong; NULL if all is well
	bool is_missing_native, was_reported;
};

// A zeroed struct is empty.
struct sources {
	LIST(struct source *) all;
};

// The frame must have a file. Each file is read once.
struct source *sources_get(struct sources *sources, struct mf_process *process, const struct mf_frame *frame);
// Counted from 1. NULL if there is no such line, which is noted as a complaint.
const char *source_line(struct source *source, int line);
// Prints the complaints that are new.
void sources_report(struct sources *sources);
void sources_free(struct sources *sources);

// Whether a Python file is of the standard library, or of an installed package.
bool source_is_installed(const char *path);
// The end of `path`, as an import, or a user in `directory`, would name the file. `directory` may be NULL.
const char *source_short_path(const char *path, const char *directory);
// Whether the frame says where its source is. One with a `language` has only the file's name.
bool source_is_named(const struct mf_frame *frame);
