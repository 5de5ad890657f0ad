// linetable.h: from a bytecode position to a source line, in each of CPython's formats.
#pragma once

#include "runtime/cpython/layout.h"

// `position` counts as that version's frames do: bytes to 3.9, two-byte code units from 3.10; it is
// negative before the first instruction. Gives 0 if the instruction has no line.
int mf_line_at(enum mf_line_style style, const unsigned char *table, size_t size, int first_line, int64_t position);
