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
	bool shows_all_frames;	      // MF_ALL_FRAMES
	bool is_readable;	      // MF_READABLE_NAMES
};
