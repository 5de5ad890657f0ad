// fortran.h: the names that gfortran gives procedures, and f2py its wrappers.
#pragma once

#include "names/name.h"

// `file` is the source's, or NULL.
struct mf_better_name mf_fortran_name(struct mf_pool *pool, const char *function, const char *file);
