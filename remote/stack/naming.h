// naming.h: gives a site its function, file and line.
#pragma once

#include "stack/name_cache.h"
#include "stack/sites.h"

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

// The innermost of the site's frames, of which inlining can make several. Never NULL.
const struct mf_frame *mf_name_site(struct mf_site_record *site, const struct mf_naming *naming);
