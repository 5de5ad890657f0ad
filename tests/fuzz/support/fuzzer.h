// fuzzer.h: the functions that libFuzzer and a fuzzer have for each other, and checks of what a parser gives.
#pragma once

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

#define REQUIRE(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition), abort()))

// Lets the sanitizer see whether a string is whole and still there. It may be NULL.
static inline void read_text(const char *text)
{
	volatile size_t length = text ? strlen(text) : 0;
	(void)length;
}

// To be freed. It has not a byte to spare, so that the sanitizer sees any read past its end.
static inline void *copy_bytes(const uint8_t *data, size_t size)
{
	void *copy = malloc(size);
	REQUIRE(copy);
	return memcpy(copy, data, size);
}

// To be freed.
static inline char *copy_text(const uint8_t *data, size_t size)
{
	char *copy = strndup((const char *)data, size);
	REQUIRE(copy);
	return copy;
}

// For an ELF file: a byte that was inserted or removed would put every later section out of place.
static inline size_t mutate_in_place(uint8_t *data, size_t size, unsigned seed)
{
	enum { ONE_CUT_IN = 64 };
	if (!size)
		return 0;
	size_t place = (size_t)rand_r(&seed) % size;
	size_t length = MF_MIN(size - place, MF_WORD);
	LLVMFuzzerMutate(data + place, length, length);
	return rand_r(&seed) % ONE_CUT_IN ? size : place + length;
}
