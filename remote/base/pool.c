#include "base/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
	size_t size;
	char bytes[];
};

// If there is no such entry, `key` gets the key for one. A string whose hash is taken moves on to the next key.
static struct entry *find(const struct mf_pool *pool, const void *bytes, size_t size, uint64_t *key)
{
	struct entry *entry;
	for (*key = mf_hash_bytes(bytes, size); (entry = mf_map_get(&pool->by_hash, *key)); ++*key)
		if (entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
			break;
	return entry;
}

bool mf_pool_has_string(const struct mf_pool *pool, const char *text)
{
	uint64_t key;
	return find(pool, text, strlen(text), &key);
}

const void *mf_pool_bytes(struct mf_pool *pool, const void *bytes, size_t size)
{
	uint64_t key;
	struct entry *entry = find(pool, bytes, size, &key);
	if (entry)
		return entry->bytes;

	entry = mf_malloc(sizeof *entry + size + 1);
	if (!entry || !mf_map_put(&pool->by_hash, key, entry)) {
		free(entry);
		return NULL;
	}
	entry->size = size;
	memcpy(entry->bytes, bytes, size);
	entry->bytes[size] = '\0';
	return entry->bytes;
}

const char *mf_pool_string(struct mf_pool *pool, const char *text)
{
	return mf_pool_bytes(pool, text, strlen(text));
}

const char *mf_pool_format(struct mf_pool *pool, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = mf_format_list(format, arguments);
	va_end(arguments);
	if (!text)
		return NULL;
	const char *pooled = mf_pool_string(pool, text);
	free(text);
	return pooled;
}

void mf_pool_free(struct mf_pool *pool)
{
	mf_map_free(&pool->by_hash, free);
}
