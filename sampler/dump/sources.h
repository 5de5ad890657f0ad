// sources.h: the lines of the target's source files.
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

// Whether the frame says where its source is. One with a `language` has only the file's name.
bool source_is_named(const struct mf_frame *frame);
