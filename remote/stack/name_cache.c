#include "stack/name_cache.h"

#include <stdlib.h>

void mf_name_cache_free(struct mf_name_cache *cache)
{
	mf_map_free(&cache->constants, free);
	mf_map_free(&cache->names, NULL);
	mf_map_free(&cache->c_files, free);
}
