// cython_lines.h: finds the line of the .pyx that a frame in a Cython module is running.
#pragma once

#include "source/generated_c.h"
#include "stack/naming_context.h"

// `place` is in `file`, and `function` is its demangled name. The origin's file is absolute if it was found. Zeroed if
// not known.
struct mf_origin mf_find_cython_line(const struct mf_naming *naming, const struct mf_file *file,
				     const struct mf_source_place *place, const char *function);
