// bodies.h: where the functions' bodies begin, by DWARF. Addresses are the file's own.
#pragma once

#include "elf/lines.h"

struct mf_body {
	uint64_t address;  // where a debugger's breakpoint on the function goes
	uint64_t function; // the start of the function, or of the one that it was inlined into
};
typedef MF_VEC(struct mf_body) mf_bodies;

// `file` is relative to `directory`, unless it is absolute. `name` is not mangled. None is NULL.
struct mf_body_filter {
	bool (*wants_file)(const char *directory, const char *file);
	bool (*wants_name)(const char *name);
};

// Appends the wanted functions. An inlined call counts only inside a function that is not wanted itself.
void mf_list_bodies(struct mf_lines *lines, const struct mf_body_filter *filter, mf_bodies *ret);
