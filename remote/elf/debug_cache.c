#include "elf/debug_cache.h"

#include <fcntl.h>
#include <pthread.h>

// The cache opens files of its own, since a handle may be reading its copy on another thread, or be closed.
struct mf_debug_cache {
	pthread_mutex_t lock;
	MF_VEC(struct mf_file *) files;
};

struct mf_debug_cache *mf_debug_cache_create(void)
{
	struct mf_debug_cache *cache = mf_malloc(sizeof *cache);
	if (cache)
		*cache = (struct mf_debug_cache){ .lock = PTHREAD_MUTEX_INITIALIZER };
	return cache;
}

void mf_debug_cache_free(struct mf_debug_cache *cache)
{
	if (!cache)
		return;
	MF_EACH(file, &cache->files)
		mf_file_destroy(*file);
	mf_vec_free(&cache->files);
	free(cache);
}

// A file without lines is not kept: another process may have the debug file under its root.
static struct mf_file *adopt(struct mf_debug_cache *cache, const struct mf_file *file)
{
	struct mf_file *own =
		mf_file_create(file->target, file->notices, file->search, &(struct mf_mapping){ .path = file->path });
	if (!own)
		return NULL;
	own->build_id = mf_strdup(file->build_id);
	if (own->build_id && mf_image_open_fd(&own->image, fcntl(file->image.fd, F_DUPFD_CLOEXEC, 0)) &&
	    mf_file_lines(own)->dwarf && mf_vec_push(&cache->files, own)) {
		own->target = NULL;
		own->notices = NULL;
		own->search = NULL;
		return own;
	}
	mf_file_destroy(own);
	return NULL;
}

static struct mf_file *find_shared(struct mf_debug_cache *cache, const struct mf_file *file)
{
	MF_EACH(known, &cache->files)
		if (strcmp((*known)->build_id, file->build_id) == 0)
			return *known;
	return adopt(cache, file);
}

size_t mf_debug_cache_find(struct mf_debug_cache *cache, struct mf_file *file, uint64_t address,
			   struct mf_source_place ret[MF_MAX_INLINE_DEPTH])
{
	if (cache && file->build_id && !file->tried.lines) {
		pthread_mutex_lock(&cache->lock);
		struct mf_file *shared = find_shared(cache, file);
		size_t count = shared ? mf_lines_find(&shared->lines, address, ret) : 0;
		pthread_mutex_unlock(&cache->lock);
		if (shared)
			return count;
	}
	return mf_lines_find(mf_file_lines(file), address, ret);
}
