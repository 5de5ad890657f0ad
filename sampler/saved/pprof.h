// pprof.h: a pprof file as protobuf-c has decoded it, with checked access to its tables.
#pragma once

#include "formats/pprof_schema.h"
#include "saved/reading.h"

struct pprof_file {
	struct reading *reading;
	struct pprof_profile *message; // its mappings, locations and functions are sorted by id
};

// A text by pprof's index; "" after an error. The caller may copy it once.
const char *pprof_file_string(const struct pprof_file *file, uint64_t index);
// Likewise for one of our own fields, which can also give NULL.
const char *pprof_file_text(const struct pprof_file *file, uint64_t field);
// These fail the reading and give NULL if there is no such id.
const struct pprof_mapping *pprof_file_mapping(const struct pprof_file *file, uint64_t id);
const struct pprof_function *pprof_file_function(const struct pprof_file *file, uint64_t id);
// Likewise, but gives the location's place in the message's list, for tables that run parallel to it.
struct pprof_location *const *pprof_file_location(const struct pprof_file *file, uint64_t id);
int pprof_file_line(const struct pprof_file *file, const struct pprof_line *line);

// For a file with our own fields.
void pprof_read_whole(const struct pprof_file *file);
// For any other: one of release 0.1.0, one that another tool has rewritten, or another profiler's.
void pprof_read_plain(const struct pprof_file *file);
