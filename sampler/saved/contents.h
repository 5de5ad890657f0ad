// contents.h: the bytes of a saved file, without what only wraps them.
#pragma once

#include <stddef.h>

#define CONTENTS_MAX_MIB 512

struct contents {
	char *bytes; // to be freed, also after an error; a NUL follows them
	size_t size;
};

// Reads to the end of the file, and closes it. Inflates gzip, and turns text with a byte order mark into UTF-8 without
// one. Gives NULL, or the error, which is to be freed.
char *contents_read(int fd, struct contents *ret);
