// records.h: the repr of the standard library's classes that are written in Python, and stand for one value. Each
// function gives false if the object lacks the attributes that we know.
#pragma once

#include "runtime/cpython/scalars.h"

bool mf_repr_enum(struct mf_objects objects, uint64_t object, struct mf_nested nested, struct mf_spelling *out);
bool mf_repr_uuid(struct mf_objects objects, uint64_t object, struct mf_spelling *out);
bool mf_repr_path(struct mf_objects objects, uint64_t object, struct mf_spelling *out);
