// saved.h: reads saved profiles. Their bytes are untrusted.
#pragma once

#include "profile/profile.h"

// Reads pprof and folded files, and joins them into one whole profile: finished, and without root frames. "-" is
// standard input. `has_process_roots` and `has_thread_roots` say which roots the files had, and the first is also set
// if they hold several processes. On failure, prints a message and gives NULL.
struct profile *saved_load(const char *const *paths, size_t count);
// Reads one file to its end, and closes it. Gives the error, which is to be freed; or NULL, and the profile in `*ret`.
char *saved_read(int fd, const char *name, struct profile **ret);
