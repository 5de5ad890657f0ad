// subscripts.h: Python's rules for `object[constant]`, on the built-in containers.
#pragma once

#include "runtime/cpython/query.h"

// Replaces the query's object with its item.
struct mf_error *mf_take_item(struct mf_query *query, const struct mf_path_step *key);
