// inspect.h: values and tasks: the `inspect` of the runtime table.
#pragma once

#include "runtime/runtime.h"

extern const struct mf_inspect_ops mf_cpython_inspect_ops;
