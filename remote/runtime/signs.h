// signs.h: what makes a process look like Python, when no runtime was found in it.
#pragma once

#include "runtime/set.h"

// The module that suggests it, or NULL. With `must_have_started`, only a sign that an interpreter has run will do.
const struct mf_module *mf_find_sign_of_python(const struct mf_runtimes *set, bool must_have_started);
