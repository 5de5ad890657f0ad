// pprof_stream.h: writes a gzipped Profile message in parts, so that memory does not grow with the stacks. Messages
// that follow each other read as one.
#pragma once

#include "common/list.h"
#include "formats/pprof_schema.h"

#include <zlib.h>

struct pprof_stream {
	FILE *file;
	z_stream zip;
	LIST(struct pprof_string *) strings; // the table, which is written last
	void *string_tree;
};

// `stream` must not move until it is closed.
void pprof_open(struct pprof_stream *stream, FILE *file);
// `part` has any of the fields but the strings, and needs no descriptor.
void pprof_put(struct pprof_stream *stream, struct pprof_profile part);
// The text's index in the string table. NULL is like "".
uint64_t pprof_string(struct pprof_stream *stream, const char *text);
// For our own fields, which tell NULL from "".
uint64_t pprof_text(struct pprof_stream *stream, const char *text);
void pprof_close(struct pprof_stream *stream);
