#include "elf/debug_cache.h"

#include <fcntl.h>

// Frames point into a file's lines, so none can be dropped. Beyond so many, each handle reads and frees its own.
#define MAX_FILES 256

struct mf_debug_cache *mf_debug_cache_create(void)
{
	struct mf_debug_cache *cache = mf_malloc(sizeof *cache);
	if (cache)
		*cache = (struct mf_debug_cache){
			.shares.lock = PTHREAD_MUTEX_INITIALIZER,
			.learner = { .lock = PTHREAD_MUTEX_INITIALIZER, .shares = &cache->shares },
			.lock = PTHREAD_MUTEX_INITIALIZER,
		};
	return cache;
}

void mf_debug_cache_free(struct mf_debug_cache *cache)
{
	if (!cache)
		return;
	MF_EACH(file, &cache->files)
		mf_file_destroy(*file);
	mf_vec_free(&cache->files);
	mf_learner_free(&cache->learner);
	mf_shares_free(&cache->shares);
	free(cache);
}

void mf_debug_cache_wait(struct mf_debug_cache *cache)
{
	mf_learner_wait(&cache->learner);
}

// libdw has read all that it needs by now, and a descriptor would keep a deleted file on its disk.
static void close_descriptors(struct mf_file *file)
{
	mf_image_close_descriptor(&file->image);
	mf_image_close_descriptor(&file->debug);
	mf_image_close_descriptor(&file->supplementary);
}

// A file without lines is not kept: another process may have the debug file under its root.
static struct mf_file *adopt(struct mf_debug_cache *cache, const struct mf_file *file)
{
	struct mf_file *own =
		mf_file_create(file->target, file->notices, file->search, &(struct mf_mapping){ .path = file->path });
	if (!own)
		return NULL;
	own->build_id = file->build_id ? mf_strdup(file->build_id) : NULL;
	if (!own->build_id == !file->build_id &&
	    mf_image_open_fd(&own->image, fcntl(file->image.fd, F_DUPFD_CLOEXEC, 0)) && mf_file_lines(own)->dwarf &&
	    mf_vec_push(&cache->files, own)) {
		own->image.identity = file->image.identity;
		close_descriptors(own);
		own->target = NULL;
		own->notices = NULL;
		own->search = NULL;
		return own;
	}
	mf_file_destroy(own);
	return NULL;
}

static bool is_same_file(const struct mf_file *a, const struct mf_file *b)
{
	if (a->build_id && b->build_id)
		return strcmp(a->build_id, b->build_id) == 0;
	return memcmp(&a->image.identity, &b->image.identity, sizeof a->image.identity) == 0;
}

static struct mf_file *find_shared(struct mf_debug_cache *cache, const struct mf_file *file)
{
	MF_EACH(known, &cache->files)
		if (is_same_file(*known, file))
			return *known;
	return cache->files.count < MAX_FILES ? adopt(cache, file) : NULL;
}

size_t mf_debug_cache_find(struct mf_debug_cache *cache, struct mf_file *file, uint64_t address,
			   struct mf_source_place ret[MF_MAX_INLINE_DEPTH])
{
	if (cache && (file->build_id || file->image.identity.inode) && !file->tried.lines) {
		pthread_mutex_lock(&cache->lock);
		struct mf_file *shared = find_shared(cache, file);
		size_t count = shared ? mf_lines_find(&shared->lines, address, ret) : 0;
		pthread_mutex_unlock(&cache->lock);
		if (shared)
			return count;
	}
	return mf_lines_find(mf_file_lines(file), address, ret);
}
