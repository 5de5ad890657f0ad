// roles.h: tells the filter which native code is CPython's, and what it is for.
#pragma once

#include "runtime/runtime.h"

enum mf_role mf_cpython_role(struct mf_runtime *runtime, struct mf_module *module, uint64_t address);
