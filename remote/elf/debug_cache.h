// debug_cache.h: line information that several handles share, by build id. Reading lines is most of the cost of naming.
#pragma once

#include "elf/file.h"

// As mf_lines_find. The texts live as long as the cache, or else as the file. `cache` may be NULL.
size_t mf_debug_cache_find(struct mf_debug_cache *cache, struct mf_file *file, uint64_t address,
			   struct mf_source_place ret[MF_MAX_INLINE_DEPTH]);
