// pypy.h: PyPy's entry in the runtime table.
#pragma once

#include "runtime/runtime.h"

extern const struct mf_runtime_ops mf_pypy_ops;
