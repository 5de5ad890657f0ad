// draft.h: a text in memory that is written through a stream.
#pragma once

#include <stdio.h>

// A draft must stay at one address from draft_begin to draft_end.
struct draft {
	char *text;
	size_t size;
	FILE *stream;
};

__attribute__((returns_nonnull)) FILE *draft_begin(struct draft *draft);
// Closes the stream, and gives the text, to be freed.
__attribute__((returns_nonnull)) char *draft_end(struct draft *draft);
