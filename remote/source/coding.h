// coding.h: turns the bytes of a source file into UTF-8, by its coding line (PEP 263).
#pragma once

#include <stddef.h>

struct mf_source_text {
	char *bytes; // from malloc, with a NUL after them
	size_t size;
};

// Replaces the text. If that fails, the text stays as it is, and the result, to be freed, says why; otherwise NULL.
// `name` is the file's, for that message.
char *mf_source_decode(struct mf_source_text *text, const char *name);
