// cython.h: the names of the C functions that Cython writes.
#pragma once

#include "names/name.h"

static inline bool mf_may_be_cythons(const char *function)
{
	return mf_starts_with(function, "__pyx_") || mf_starts_with(function, "__Pyx_");
}

// `function` is demangled. It is named as in Cython's tracebacks, but without its own module.
struct mf_better_name mf_cython_name(struct mf_pool *pool, const char *function, const struct mf_name_facts *facts);
