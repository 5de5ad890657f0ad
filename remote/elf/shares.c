#include "elf/shares.h"

#include "base/util.h"

// Shares that nobody holds are weighed by their files, of which they take a few hundredths.
#define MAX_IDLE_WEIGHT (8192 * MF_MIB)
#define LEAST_WEIGHT (8 * MF_MIB)

struct key {
	struct mf_file_identity image, debug;
	const struct mf_share_kind *kind;
};

struct mf_share {
	struct key key;
	struct mf_shares *store; // may be NULL; its lock guards the next two
	size_t holders;
	uint64_t released_at; // by the store's count of releases
	pthread_mutex_t lock;
	max_align_t value[];
};

static struct mf_share *create(struct mf_shares *store, const struct key *key)
{
	struct mf_share *share = mf_calloc(1, sizeof *share + key->kind->size);
	if (share)
		*share = (struct mf_share){ .key = *key, .store = store, .lock = PTHREAD_MUTEX_INITIALIZER };
	return share;
}

static void destroy(struct mf_share *share)
{
	share->key.kind->clear(share->value);
	free(share);
}

void mf_shares_free(struct mf_shares *store)
{
	MF_EACH(share, &store->all)
		destroy(*share);
	mf_vec_free(&store->all);
}

static void drop_oldest_if_too_heavy(struct mf_shares *store)
{
	uint64_t weight = 0;
	struct mf_share **oldest = NULL;
	MF_EACH(share, &store->all) {
		if ((*share)->holders)
			continue;
		weight += MF_MAX((*share)->key.image.size + (*share)->key.debug.size, LEAST_WEIGHT);
		if (!oldest || (*share)->released_at < (*oldest)->released_at)
			oldest = share;
	}
	if (!oldest || weight <= MAX_IDLE_WEIGHT)
		return;
	destroy(*oldest);
	*oldest = store->all.items[--store->all.count];
}

static struct mf_share *find_or_add(struct mf_shares *store, const struct key *key)
{
	MF_EACH(share, &store->all)
		if ((*share)->key.image.inode == key->image.inode && memcmp(&(*share)->key, key, sizeof *key) == 0)
			return *share;
	drop_oldest_if_too_heavy(store);
	struct mf_share *share = mf_vec_reserve(&store->all, store->all.count + 1) ? create(store, key) : NULL;
	if (share)
		store->all.items[store->all.count++] = share;
	return share;
}

struct mf_share *mf_share_get(struct mf_shares *store, const struct mf_share_kind *kind, const struct mf_image *image,
			      const struct mf_image *debug)
{
	struct key key = { image->identity, debug ? debug->identity : (struct mf_file_identity){ 0 }, kind };
	if (!store || !key.image.inode || (debug && !key.debug.inode))
		return create(NULL, &key);
	pthread_mutex_lock(&store->lock);
	struct mf_share *share = find_or_add(store, &key);
	if (share)
		share->holders++;
	pthread_mutex_unlock(&store->lock);
	return share;
}

void mf_share_release(struct mf_share *share)
{
	if (!share)
		return;
	struct mf_shares *store = share->store;
	if (!store) {
		destroy(share);
		return;
	}
	pthread_mutex_lock(&store->lock);
	share->holders--;
	share->released_at = store->releases++;
	pthread_mutex_unlock(&store->lock);
}

void *mf_share_lock(struct mf_share *share)
{
	pthread_mutex_lock(&share->lock);
	return share->value;
}

void mf_share_unlock(struct mf_share *share)
{
	pthread_mutex_unlock(&share->lock);
}
