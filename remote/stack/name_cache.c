#include "stack/name_cache.h"

#include "source/generated_c.h"

static void free_c_file(void *index)
{
	mf_generated_c_free(index);
}

void mf_name_cache_free(struct mf_name_cache *cache)
{
	mf_map_free(&cache->constants, free);
	mf_map_free(&cache->names, free);
	mf_map_free(&cache->c_files, free_c_file);
	mf_map_free(&cache->sources, NULL);
}
