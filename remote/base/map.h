// map.h: a hash table from 64-bit keys to pointers that are not NULL. A zeroed table is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mf_map_slot {
	uint64_t key;
	void *value;
};

struct mf_map {
	struct mf_map_slot *slots;
	size_t count, capacity; // capacity is 0 or a power of two
};

// 2^64 divided by the golden ratio: multiplying by it spreads nearby keys over the high bits.
#define MF_HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
#define MF_HASH_SHIFT 32

static inline struct mf_map_slot *mf_map_slot(const struct mf_map *map, uint64_t key)
{
	for (size_t index = key * MF_HASH_MULTIPLIER >> MF_HASH_SHIFT;; index++) {
		struct mf_map_slot *slot = &map->slots[index & (map->capacity - 1)];
		if (!slot->value || slot->key == key)
			return slot;
	}
}

static inline void *mf_map_get(const struct mf_map *map, uint64_t key)
{
	return map->capacity ? mf_map_slot(map, key)->value : NULL;
}

// Adds or replaces. False when memory runs out.
bool mf_map_put(struct mf_map *map, uint64_t key, void *value);
void mf_map_remove(struct mf_map *map, uint64_t key);
// Empties the table. `release`, if given, is called on each value.
void mf_map_clear(struct mf_map *map, void (*release)(void *value));
void mf_map_free(struct mf_map *map, void (*release)(void *value));

uint64_t mf_hash_bytes(const void *bytes, size_t size);
