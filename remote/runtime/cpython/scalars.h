// scalars.h: the repr of the objects that hold no other objects. Each function gives false if
// the object cannot be read.
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/literals.h"

bool mf_repr_scalar(struct mf_objects objects, uint64_t object, enum mf_kind kind, struct mf_spelling *out);
// A str without quotes or escapes.
bool mf_spell_name(struct mf_heap heap, uint64_t string, struct mf_spelling *out);
