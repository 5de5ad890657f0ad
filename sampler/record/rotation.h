// rotation.h: the names of the files of --rotate.
#pragma once

#include <stdbool.h>
#include <time.h>

// Whether the strftime pattern tells apart most intervals of `seconds`.
bool rotation_pattern_varies(const char *pattern, double seconds);
// A name that no file has yet, in a directory that is made if need be. To be freed.
char *rotation_path(const char *pattern, time_t start);
