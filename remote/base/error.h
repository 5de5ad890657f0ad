// error.h: making errors. None of these returns NULL: without memory they give a static error.
#pragma once

#include "base/util.h"
#include "mixedframes.h"

#define MF_MAKES_ERROR __attribute__((returns_nonnull, warn_unused_result))

MF_MAKES_ERROR MF_PRINTF(2) struct mf_error *mf_error_new(enum mf_error_kind kind, const char *format, ...);
MF_MAKES_ERROR struct mf_error *mf_error_no_memory(void);
// For mf_allocation_errno(). `pid` is the process that was being read, or 0.
MF_MAKES_ERROR struct mf_error *mf_error_shortage(int errno_value, pid_t pid);
// Reads "cannot `action`: reason".
MF_MAKES_ERROR struct mf_error *mf_error_os(int errno_value, const char *action);
