// inspect.h: values and tasks: the `inspect` of the runtime table.
#pragma once

#include "runtime/cpython/state.h"

extern const struct mf_inspect_ops mf_cpython_inspect_ops;

void mf_cpython_forget_tasks(struct mf_cpython *python);
