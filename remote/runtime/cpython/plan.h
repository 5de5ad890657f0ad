// plan.h: tells the kernel which objects to copy: all that mf_cpython_copy and mf_cpython_resolve will read.
#pragma once

#include "runtime/runtime.h"

void mf_cpython_write_plan(struct mf_runtime *runtime, struct mf_plan *plan);
