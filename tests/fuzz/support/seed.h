// seed.h: the sound inputs from which a fuzzer starts. It writes them itself, if $MIXEDFRAMES_SEEDS names a directory.
#pragma once

#include "fuzzer.h"

// Each fuzzer that makes seeds defines this.
void write_seeds(void);

// A zeroed one is empty.
struct seed {
	size_t size;
	uint8_t bytes[32 * MF_KIB];
};

// These append. Numbers are little-endian, and text keeps its NUL.
void seed_add(struct seed *seed, const void *bytes, size_t size);
void seed_add_number(struct seed *seed, uint64_t value, size_t width);
void seed_add_text(struct seed *seed, const char *text);
void seed_align(struct seed *seed, size_t alignment);
#define SEED_ADD_BYTES(seed, ...) seed_add(seed, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))
#define SEED_ADD_WORDS(seed, ...) seed_add(seed, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

// For a seed that is the fake target's memory, by its addresses. Fresh memory is zeroed and word-aligned.
uint64_t seed_allocate(struct seed *seed, size_t size);
uint64_t seed_store(struct seed *seed, const void *bytes, size_t size);
void seed_set(struct seed *seed, uint64_t address, const void *bytes, size_t size);
void seed_set_number(struct seed *seed, uint64_t address, uint64_t value, size_t width);
void seed_set_word(struct seed *seed, uint64_t address, uint64_t value);
#define SEED_STORE_WORDS(seed, ...) seed_store(seed, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

void seed_save(const struct seed *seed);
void seed_save_text(const char *text);
