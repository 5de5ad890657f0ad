// pool.h: keeps one copy of equal values in a saved dump's memory, since the views compare values by their addresses.
#pragma once

#include "dump/saved_parts.h"

struct pool_entry {
	const void *copy;
	size_t size;
	uint32_t hash;
	uint32_t number; // for the caller; 0 in a new entry
};

// Zeroed but for `parts`, it is empty.
struct pool {
	struct saved_parts *parts;
	struct pool_entry *slots;
	size_t count, capacity;
};

// All of the bytes count, so zero a struct's padding. The entry is valid until the next call.
struct pool_entry *pool_add(struct pool *pool, const void *bytes, size_t size);
// NULL for NULL.
const char *pool_string(struct pool *pool, const char *text);
// The copies stay.
void pool_free(struct pool *pool);
