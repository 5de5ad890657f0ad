// shapes.h: functions whose unwind information is wrong in places, which repairs.c and stubs.c must both know.
#pragma once

#include "target/aarch64/code.h"

// Whether `pc` is between the system call of glibc's clone and the branch that parts the child from its parent.
bool mf_is_after_clone(const struct mf_code_excerpt *code, uint64_t pc);
// Whether the function at `start` is libffi's ffi_call_SYSV.
bool mf_is_libffi_call(const struct mf_code_excerpt *code, uint64_t start);
