// decimals.h: the repr of a Decimal, of the module in C or of the one in Python.
#pragma once

#include "runtime/cpython/scalars.h"

// False if the object cannot be read, or has more digits than we show.
bool mf_repr_decimal(struct mf_objects objects, uint64_t object, struct mf_spelling *out);
