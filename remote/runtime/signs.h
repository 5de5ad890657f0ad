// signs.h: what makes a process look like Python, when no runtime was found in it.
#pragma once

#include "runtime/set.h"

// For a file's name without its directory: is it that of an interpreter's own program, or of a module for one?
bool mf_is_name_of_python(const char *name);
bool mf_is_name_of_extension(const char *name);
// Whether the search for runtimes is done with the module. If not, it may hold an interpreter that was not started.
bool mf_runtimes_ruled_out(const struct mf_runtimes *set, const struct mf_module *module);
// The module that suggests Python, or NULL. With `must_have_started`, only a sign that an interpreter has run will do.
const struct mf_module *mf_find_sign_of_python(const struct mf_runtimes *set, bool must_have_started);
