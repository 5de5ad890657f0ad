// cpython.h: CPython's entry in the runtime table.
#pragma once

#include "runtime/runtime.h"

extern const struct mf_runtime_ops mf_cpython_ops;
