#include "seed.h"

#include "fake_target.h"

#include <limits.h>

#define DIRECTORY_VARIABLE "MIXEDFRAMES_SEEDS"

// libFuzzer calls it before it reads its directories.
int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter): libFuzzer's type
{
	if (getenv(DIRECTORY_VARIABLE))
		write_seeds();
	return 0;
}

void seed_add(struct seed *seed, const void *bytes, size_t size)
{
	REQUIRE(size <= sizeof seed->bytes - seed->size);
	memcpy(seed->bytes + seed->size, bytes, size);
	seed->size += size;
}

void seed_add_number(struct seed *seed, uint64_t value, size_t width)
{
	seed_add(seed, &value, width);
}

void seed_add_text(struct seed *seed, const char *text)
{
	seed_add(seed, text, strlen(text) + 1);
}

void seed_align(struct seed *seed, size_t alignment)
{
	while (seed->size % alignment)
		SEED_ADD_BYTES(seed, 0);
}

uint64_t seed_allocate(struct seed *seed, size_t size)
{
	uint64_t address = FAKE_MEMORY_START + seed->size;
	for (size_t i = 0; i < size; i += MF_WORD)
		SEED_ADD_WORDS(seed, 0);
	return address;
}

uint64_t seed_store(struct seed *seed, const void *bytes, size_t size)
{
	uint64_t address = seed_allocate(seed, size);
	seed_set(seed, address, bytes, size);
	return address;
}

void seed_set(struct seed *seed, uint64_t address, const void *bytes, size_t size)
{
	REQUIRE(address >= FAKE_MEMORY_START && address - FAKE_MEMORY_START + size <= seed->size);
	memcpy(seed->bytes + (address - FAKE_MEMORY_START), bytes, size);
}

void seed_set_number(struct seed *seed, uint64_t address, uint64_t value, size_t width)
{
	seed_set(seed, address, &value, width);
}

void seed_set_word(struct seed *seed, uint64_t address, uint64_t value)
{
	seed_set_number(seed, address, value, sizeof value);
}

static void save(const void *bytes, size_t size)
{
	static unsigned saved;
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%u", getenv(DIRECTORY_VARIABLE), saved++);
	FILE *file = fopen(path, "we");
	REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void seed_save(const struct seed *seed)
{
	save(seed->bytes, seed->size);
}

void seed_save_text(const char *text)
{
	save(text, strlen(text));
}
