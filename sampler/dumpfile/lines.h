// lines.h: the lines of a file, which may be gzipped or in UTF-16, without line endings, byte order marks and colours.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The text ends with a NUL, and may hold others. Returns false to stop the reading.
typedef bool line_taker(void *arg, const char *text, size_t size);

// Closes `fd`. Gives NULL, or why the rest of the file could not be read, to be freed.
char *lines_read(int fd, line_taker *take, void *arg);
