// paths.h: what the path of a Python file says, and its short form.
#pragma once

#include <stdbool.h>

// Whether it names a module that is frozen into the interpreter, and so has no file.
bool path_is_frozen(const char *path);
// Whether a Python file is of the standard library, or of an installed package.
bool path_is_installed(const char *path);
// The end of `path`, as an import, or a user in `directory`, would name the file. `directory` may be NULL.
const char *path_shorten(const char *path, const char *directory);
