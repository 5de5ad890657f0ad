// control.h: what a debugger needs of CPython in order to stop on its lines.
#pragma once

#include "runtime/control_ops.h"

// It runs the code of each module, and of `exec` and `eval`.
#define MF_CPYTHON_RUNS_CODE "PyEval_EvalCode"

extern const struct mf_control_ops mf_cpython_control_ops;
