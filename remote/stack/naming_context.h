// naming_context.h: what the naming of a site needs of the program.
#pragma once

#include "base/pool.h"
#include "elf/module.h"
#include "stack/name_cache.h"

struct mf_naming {
	struct mf_pool *strings;
	const struct mf_modules *modules;
	struct mf_name_cache *name_cache;
	struct mf_debug_cache *cache; // may be NULL
	// Unpacking the C library's lines takes several times as long as all the rest of a dump,
	// and the lines say little.
	bool has_system_lines;
	bool is_readable; // MF_READABLE_NAMES
};
