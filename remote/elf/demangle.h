// demangle.h: from a linker's name for a function to its author's.
#pragma once

#include "base/pool.h"

// Demangles C++ and Rust without parameter lists, and drops symbol versions and the suffixes of a
// compiler's clones (.cold, .isra.0). NULL when memory runs out.
const char *mf_demangle(struct mf_pool *pool, const char *symbol);
