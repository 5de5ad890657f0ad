// numba.h: the names that numba gives the code that it generates.
#pragma once

#include "names/name.h"

// `function` is demangled. The result has no address or hash, and so is the same in every run.
struct mf_better_name mf_numba_name(struct mf_pool *pool, const char *function);
// For a function in one of numba's own libraries.
bool mf_is_numba_dispatch(const char *function);
