// visibility.h: whether /proc shows the processes that we would name by their ids, and why it does not.
#pragma once

#include "base/error.h"

// An error unless /proc is mounted, and has our own process under some id. Files are opened through it.
struct mf_error *mf_require_proc(void);
// An error unless, besides, an id means the same process in /proc as in a system call.
struct mf_error *mf_require_own_proc(void);
// For a process that exists, but that /proc does not let us look at.
MF_MAKES_ERROR struct mf_error *mf_process_is_hidden(pid_t pid);
// For a process whose directory in /proc could not be read, with that errno value.
MF_MAKES_ERROR struct mf_error *mf_explain_absence(pid_t pid, int errno_value);
