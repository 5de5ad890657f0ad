// linetable.h: from a bytecode position to a source line, in each of the interpreters' formats.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The bytes in a code unit.
#define MF_UNIT_SIZE 2

enum mf_line_style {
	MF_LINES_UNSIGNED_LNOTAB,
	MF_LINES_LNOTAB,
	MF_LINES_LINETABLE, // CPython 3.10
	MF_LINES_LOCATIONS,
	MF_LINES_PYPY_LINETABLE, // from PyPy's Python 3.10
};

// `position` counts as the interpreter's frames do: two-byte code units from CPython 3.10 on, and otherwise bytes. The
// position is negative before the first instruction. Gives 0 if the instruction has no line.
int mf_line_at(enum mf_line_style style, const unsigned char *table, size_t size, int first_line, int64_t position);
// The same for each code unit, in one pass. Only for CPython's styles.
void mf_list_lines(enum mf_line_style style, const unsigned char *table, size_t size, int first_line, int *ret,
		   size_t units);
