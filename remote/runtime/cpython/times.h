// times.h: the repr of dates, times and time zones.
#pragma once

#include "runtime/cpython/scalars.h"

// False if the object cannot be read, or is of no such kind.
bool mf_repr_time(struct mf_objects objects, uint64_t object, struct mf_nested nested, struct mf_spelling *out);
