// lines.h: source lines and inlined calls, from DWARF.
#pragma once

#include "base/map.h"
#include "base/span.h"
#include "elf/image.h"

#include <elfutils/libdw.h>

struct mf_die_span {
	struct mf_span span;
	Dwarf_Die die;
};

struct mf_die_index {
	MF_VEC(struct mf_die_span) spans; // by address
};

// A zeroed struct knows no lines.
struct mf_lines {
	Dwarf *dwarf;
	uint64_t code_start; // code that the linker dropped starts below this: at 0, or with gold a little above
	size_t room;	     // bytes that must be free before libdw reads a unit
	struct mf_die_index units;
	struct mf_map read_units; // each unit's functions and lines, by offset; made when first needed
};

// The strings live as long as the DWARF. Any of them may be NULL.
struct mf_source_place {
	const char *function; // perhaps mangled
	const char *file;
	int line;
	const char *directory; // the compiler's, from which a relative `file` counts
};

#define MF_MAX_INLINE_DEPTH 64

// NULL if the image has no DWARF, or memory runs out.
Dwarf *mf_dwarf_open(const struct mf_image *image);
// Takes over `dwarf`.
void mf_lines_init(struct mf_lines *lines, Dwarf *dwarf);
void mf_lines_free(struct mf_lines *lines);
// For mf_line_table_free. NULL unless there is also memory for libdw to read the rest of the unit.
struct mf_line_table *mf_lines_read_table(const struct mf_lines *lines, Dwarf_Die *unit);
// The source place of `address`, then the place of each call that was inlined on the way there. Gives the count.
size_t mf_lines_find(struct mf_lines *lines, uint64_t address, struct mf_source_place ret[MF_MAX_INLINE_DEPTH]);
