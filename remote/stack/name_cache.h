// name_cache.h: what naming one site has found out, and others can use. A zeroed cache is empty.
#pragma once

#include "base/map.h"

struct mf_name_cache {
	struct mf_map constants; // a file's read-only data, by the address of its mf_file
	struct mf_map names;	 // struct mf_better_name, by a hash of the file and the symbol; in the string pool
	struct mf_map c_files;	 // generated C, by a hash of the module's file and the path
};

void mf_name_cache_free(struct mf_name_cache *cache);
