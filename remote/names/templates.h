// templates.h: C++ and Rust names without their template and generic arguments.
#pragma once

#include "base/pool.h"

// `name` is what mf_demangle made of `symbol`. Arguments become <...>, or <lambda in FUNCTION>, and the parameters of
// lambdas and of the functions around them (...). NULL if that changes nothing, or the name is not understood.
const char *mf_fold_templates(struct mf_pool *pool, const char *symbol, const char *name);
