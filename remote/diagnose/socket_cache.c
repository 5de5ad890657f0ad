#include "diagnose/socket_cache.h"

#include "diagnose/sockets.h"

#include <time.h>

#define MAX_SOCKETS 10000
// Searches get one part in this many of the time, after a first burst.
#define TIME_RATIO 100
#define BURST (30 * MF_MILLISECOND * TIME_RATIO)
// A socket that nobody has asked about for so long may be closed, and would make a search read every table to its end.
#define LIFE_OF_WISH (60 * MF_MILLISECOND)

static uint64_t own_cpu_time(void)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * MF_SECOND + (uint64_t)used.tv_nsec;
}

static bool is_unknown_socket(const struct mf_socket_cache *cache, const struct mf_open_file *file)
{
	return file->inode && !file->peer_inode && !mf_socket_cache_get(cache, file->inode);
}

static void add_wanted(struct mf_socket_cache *cache, struct mf_descriptors *descriptors, uint64_t now)
{
	MF_EACH_IN(wish, cache->wanted) {
		if (wish->inode && now - wish->asked_at < LIFE_OF_WISH && !mf_socket_cache_get(cache, wish->inode)) {
			struct mf_open_file *file = mf_calloc(1, sizeof *file);
			if (file && mf_vec_push(&descriptors->all, file))
				file->inode = wish->inode;
			else
				free(file);
		}
		wish->inode = 0;
	}
}

static void remember(struct mf_socket_cache *cache, const struct mf_open_file *file)
{
	const char *address =
		file->is_listening || file->is_accepted ? file->result.local_address : file->result.remote_address;
	size_t size = address ? strlen(address) + 1 : 1;
	struct mf_known_socket *known = mf_calloc(1, sizeof *known + size);
	if (!known || !mf_map_put(&cache->by_inode, file->inode, known)) {
		free(known);
		return;
	}
	known->cause = file->is_listening ? MF_CAUSE_LISTENER : file->is_accepted ? MF_CAUSE_CLIENT : MF_CAUSE_SOCKET;
	memcpy(known->address, address ? address : "", size);
}

static void search(struct mf_socket_cache *cache, struct mf_descriptors *descriptors, uint64_t now)
{
	uint64_t start = own_cpu_time();
	size_t own_count = descriptors->all.count;
	if (cache->by_inode.count >= MAX_SOCKETS)
		mf_map_clear(&cache->by_inode, free);
	add_wanted(cache, descriptors, now);
	mf_describe_sockets(descriptors);
	// Another process's socket may be missing only because it is in another network namespace.
	for (size_t i = 0; i < descriptors->all.count; i++) {
		const struct mf_open_file *file = descriptors->all.items[i];
		bool is_socket = file->result.protocol || (i < own_count && is_unknown_socket(cache, file));
		if (is_socket && !mf_socket_cache_get(cache, file->inode))
			remember(cache, file);
	}
	cache->debt_paid_at = MF_MAX(cache->debt_paid_at, now) + (own_cpu_time() - start) * TIME_RATIO;
}

void mf_socket_cache_learn(struct mf_socket_cache *cache, struct mf_descriptors *descriptors)
{
	uint64_t now = mf_now();
	MF_EACH(file, &descriptors->all) {
		if (!is_unknown_socket(cache, *file))
			continue;
		if (cache->debt_paid_at <= now + BURST) {
			search(cache, descriptors, now);
			return;
		}
		size_t slot = (*file)->inode % MF_MAX_WANTED_SOCKETS;
		cache->wanted[slot].inode = (*file)->inode;
		cache->wanted[slot].asked_at = now;
	}
}

void mf_socket_cache_clear(struct mf_socket_cache *cache)
{
	mf_map_free(&cache->by_inode, free);
}

struct mf_socket_cache *mf_socket_cache_create(void)
{
	return mf_calloc(1, sizeof(struct mf_socket_cache));
}

void mf_socket_cache_free(struct mf_socket_cache *cache)
{
	if (cache)
		mf_socket_cache_clear(cache);
	free(cache);
}
