// titles.h: what every output calls a profile and its parts. Each text is to be freed, and is not escaped.
#pragma once

#include "profile/profile.h"

// "Process 4121: python3 serve.py  (CPython 3.12.4)".
char *profile_title(const struct profile *profile);
// "host web-1, 2026-03-02 14:05:09 UTC", or as much of that as is known.
char *profile_origin(const struct profile *profile);
// "998 samples in 10.0 s at 100 Hz, mode cpu; ...".
char *profile_summary(const struct profile *profile);
// "process 4121", with "on web-1" in a profile of several hosts. For a process with no id, its file's name.
char *profile_process_name(const struct profile *profile, const struct process_info *process);
// "thread 4122 (worker)".
char *profile_thread_name(const struct profile_thread *thread);
// The thread's name, after that of its process in a profile of several.
char *profile_thread_title(const struct profile *profile, const struct profile_thread *thread);
// The function's name, or "<gap: reason>".
char *profile_function_title(const struct function *function);
