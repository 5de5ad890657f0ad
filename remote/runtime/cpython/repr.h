// repr.h: an object as Python would write it, within bounds, and without running any of its code.
#pragma once

#include "runtime/cpython/scalars.h"

// A table that has been emptied can still be huge.
#define MF_TABLE_REACH 16384

void mf_repr(struct mf_objects objects, uint64_t object, struct mf_spelling *out);
// For a debugger, whose target may have freed objects that it still refers to. False if the object is not live; an item
// that is not live is marked. Sets `out->max_string`.
bool mf_repr_if_live(struct mf_objects objects, uint64_t object, struct mf_spelling *out);
