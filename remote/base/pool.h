// pool.h: keeps one copy of each distinct byte string, so that equal strings have equal addresses.
// A zeroed pool is empty. Copies are word-aligned, end in a NUL, and live as long as the pool.
#pragma once

#include "base/map.h"
#include "base/util.h"

struct mf_pool {
	struct mf_map by_hash;
};

// These give NULL when memory runs out.
const void *mf_pool_bytes(struct mf_pool *pool, const void *bytes, size_t size);
const char *mf_pool_string(struct mf_pool *pool, const char *text);
MF_PRINTF(2) const char *mf_pool_format(struct mf_pool *pool, const char *format, ...);
bool mf_pool_has_string(const struct mf_pool *pool, const char *text);
void mf_pool_free(struct mf_pool *pool);
