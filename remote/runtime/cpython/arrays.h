// arrays.h: numpy's arrays and scalars, and JAX's arrays. Each function gives false if the object cannot be read.
#pragma once

#include "runtime/cpython/scalars.h"

#define MF_MAX_DIMENSIONS 64

// "name(shape=(3, 4), dtype=float32", without the closing parenthesis.
void mf_spell_array(struct mf_spelling *out, const char *name, const uint64_t *shape, size_t count, const char *dtype);
bool mf_repr_numpy_array(struct mf_objects objects, uint64_t array, struct mf_spelling *out);
bool mf_repr_numpy_scalar(struct mf_objects objects, uint64_t scalar, struct mf_spelling *out);
bool mf_repr_jax_array(struct mf_objects objects, uint64_t array, struct mf_spelling *out);
