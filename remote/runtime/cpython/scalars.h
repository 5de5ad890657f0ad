// scalars.h: the repr of the objects that hold no other objects. Each function gives false if
// the object cannot be read.
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/literals.h"

// How to write an object that is inside the one being written.
struct mf_nested {
	void (*repr)(const void *outer, uint64_t object);
	const void *outer;
};

__extension__ typedef unsigned __int128 mf_magnitude;

// `offset` counts from the end of the object header.
bool mf_heap_read_body(struct mf_heap heap, uint64_t object, size_t offset, void *ret, size_t size);
// These also give false if the object is no int, or too large.
bool mf_read_int(struct mf_objects objects, uint64_t object, mf_magnitude *ret, bool *is_negative);
bool mf_read_int64(struct mf_objects objects, uint64_t object, int64_t *ret);
bool mf_is_true(struct mf_heap heap, uint64_t boolean);
bool mf_repr_scalar(struct mf_objects objects, uint64_t object, enum mf_kind kind, struct mf_spelling *out);
// A str without quotes or escapes.
bool mf_spell_name(struct mf_heap heap, uint64_t string, struct mf_spelling *out);
