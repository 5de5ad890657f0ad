// locals.h: the variables of a frame.
#pragma once

#include "runtime/cpython/kinds.h"
#include "runtime/runtime.h"

const struct mf_variable *mf_cpython_read_locals(struct mf_objects objects, struct mf_inspection *inspection,
						 uint64_t frame, bool arguments_only);
