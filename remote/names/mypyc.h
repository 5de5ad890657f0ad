// mypyc.h: the names of the C functions that mypyc writes.
#pragma once

#include "names/name.h"

static inline bool mf_may_be_mypycs(const char *function)
{
	return mf_starts_with(function, "CPyDef_") || mf_starts_with(function, "CPyPy_") ||
	       mf_starts_with(function, "CPyDunder_");
}

struct mf_better_name mf_mypyc_name(struct mf_pool *pool, const char *function, const struct mf_name_facts *facts);
