// attributes.h: Python's rules for `object.name`, as far as they run no code.
#pragma once

#include "runtime/cpython/query.h"

// Replaces the query's object with its attribute.
struct mf_error *mf_take_attribute(struct mf_query *query, const struct mf_path_step *name);
