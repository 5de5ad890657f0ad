#include "base/map.h"

#include "base/util.h"

#include <stdlib.h>

#define FIRST_CAPACITY 32

static bool grow(struct mf_map *map)
{
	struct mf_map grown = { .count = map->count, .capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY };
	grown.slots = mf_calloc(grown.capacity, sizeof *grown.slots);
	if (!grown.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*mf_map_slot(&grown, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = grown;
	return true;
}

bool mf_map_put(struct mf_map *map, uint64_t key, void *value)
{
	if (2 * map->count >= map->capacity && !grow(map))
		return false;
	struct mf_map_slot *slot = mf_map_slot(map, key);
	map->count += !slot->value;
	*slot = (struct mf_map_slot){ key, value };
	return true;
}

void mf_map_remove(struct mf_map *map, uint64_t key)
{
	if (!mf_map_get(map, key))
		return;
	struct mf_map_slot *slot = mf_map_slot(map, key);
	slot->value = NULL;
	map->count--;
	// The entries that follow may have come past this slot, so each looks for its place again.
	for (size_t index = (size_t)(slot - map->slots) + 1;; index++) {
		slot = &map->slots[index & (map->capacity - 1)];
		struct mf_map_slot moved = *slot;
		if (!moved.value)
			return;
		slot->value = NULL;
		*mf_map_slot(map, moved.key) = moved;
	}
}

void mf_map_clear(struct mf_map *map, void (*release)(void *value))
{
	if (!map->count)
		return;
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->slots[i].value)
			release(map->slots[i].value);
	memset(map->slots, 0, map->capacity * sizeof *map->slots);
	map->count = 0;
}

void mf_map_free(struct mf_map *map, void (*release)(void *value))
{
	mf_map_clear(map, release);
	free(map->slots);
	*map = (struct mf_map){ 0 };
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * MF_HASH_MULTIPLIER;
	return hash ^ hash >> MF_HASH_SHIFT;
}

uint64_t mf_hash_bytes(const void *bytes, size_t size)
{
	const unsigned char *next = bytes;
	uint64_t hash = mix(0, size);
	for (; size >= MF_WORD; size -= MF_WORD, next += MF_WORD)
		hash = mix(hash, mf_load_word(next));
	uint64_t tail = 0;
	if (size)
		memcpy(&tail, next, size);
	return mix(hash, tail);
}
