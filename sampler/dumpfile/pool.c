#include "dumpfile/pool.h"

#include <string.h>

#define FIRST_CAPACITY 512			  // a power of 2
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) // its fraction, which spreads a word's bits upwards
#define HALF_WORD_BITS 32

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * GOLDEN_RATIO;
	return hash ^ hash >> HALF_WORD_BITS;
}

static uint32_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size;
	uint64_t word;
	for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
		memcpy(&word, bytes, sizeof word);
		hash = mix(hash, word);
	}
	word = 0;
	memcpy(&word, bytes, size);
	return (uint32_t)mix(mix(hash, word), 0);
}

// The slot that has these bytes, or else the empty slot in which they belong.
static struct pool_entry *find_slot(const struct pool *pool, const void *bytes, size_t size, uint32_t hash)
{
	for (size_t index = hash;; index++) {
		struct pool_entry *slot = &pool->slots[index & (pool->capacity - 1)];
		if (!slot->copy || (slot->hash == hash && slot->size == size && memcmp(slot->copy, bytes, size) == 0))
			return slot;
	}
}

static void grow(struct pool *pool)
{
	struct pool_entry *old = pool->slots;
	size_t old_capacity = pool->capacity;
	pool->capacity = MAX(2 * old_capacity, FIRST_CAPACITY);
	pool->slots = alloc_zeroed(pool->capacity, sizeof *pool->slots);
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i].copy)
			*find_slot(pool, old[i].copy, old[i].size, old[i].hash) = old[i];
	free(old);
}

struct pool_entry *pool_add(struct pool *pool, const void *bytes, size_t size)
{
	if (pool->count >= pool->capacity / 2)
		grow(pool);
	uint32_t hash = hash_bytes(bytes, size);
	struct pool_entry *slot = find_slot(pool, bytes, size, hash);
	if (!slot->copy) {
		*slot = (struct pool_entry){ memcpy(saved_parts_allocate(pool->parts, size), bytes, size), size, hash,
					     0 };
		pool->count++;
	}
	return slot;
}

const char *pool_string(struct pool *pool, const char *text)
{
	return text ? pool_add(pool, text, strlen(text) + 1)->copy : NULL;
}

void pool_free(struct pool *pool)
{
	free(pool->slots);
}
