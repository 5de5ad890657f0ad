// line_table.h: the file and line of an address in one unit of DWARF.
#pragma once

#include "base/span.h"

#include <elfutils/libdw.h>

struct mf_line_table;

struct mf_line_row {
	uint64_t address, file;
	bool ends_prologue;
};

// `section` is .debug_line, and must outlive the table. Sequences that start below `code_start` are left out. A table
// that cannot be read is empty. NULL if memory runs out.
struct mf_line_table *mf_line_table_read(Dwarf_Die *unit, Elf_Data *section, uint64_t code_start);
void mf_line_table_free(struct mf_line_table *table);

// Leaves the results alone if the address has no line.
void mf_line_table_find(const struct mf_line_table *table, uint64_t address, const char **file, int *line);
// The first rows in `span`, in the table's order. Gives their count.
size_t mf_line_table_list(const struct mf_line_table *table, struct mf_span span, struct mf_line_row *ret, size_t most);
// NULL for a number that the unit does not have.
const char *mf_line_table_file(const struct mf_line_table *table, uint64_t number);
