// name_cache.h: what naming one site has found out, and others can use. A zeroed cache is empty.
#pragma once

#include "base/map.h"

// Names are keyed by their addresses in the string pool.
struct mf_name_cache {
	struct mf_map constants; // a file's read-only data, by its mf_file
	struct mf_map names;	 // struct mf_better_name, by the mf_file and the function
	struct mf_map c_files;	 // struct mf_generated_c, by the mf_file and the path
	struct mf_map sources;	 // where a .pyx is, in the pool; by the mf_file and the name that Cython gave it
};

static inline uint64_t mf_name_cache_key(const void *file, const char *name)
{
	const void *both[] = { file, name };
	return mf_hash_bytes(both, sizeof both);
}

void mf_name_cache_free(struct mf_name_cache *cache);
