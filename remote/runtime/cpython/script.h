// script.h: where the main script lies. To 3.8 its code has the name that was typed, which may be relative, and only
// sys.path keeps the directory that the name led to.
#pragma once

#include "runtime/runtime.h"

// As `script_directory` in struct mf_runtime_ops.
char *mf_cpython_script_directory(struct mf_runtime *runtime, const char *file, size_t index);
