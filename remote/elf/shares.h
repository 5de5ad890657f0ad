// shares.h: a share is one thing that has been learned from a file's contents, such as the index of its functions.
// Handles that use one store, from whichever thread, get the same share for the same file. So a share holds no
// descriptor, and no pointer to anything of a handle's: whoever adds to a share reads the file through its own image.
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "elf/image.h"

#include <pthread.h>

struct mf_share_kind {
	size_t size;		    // of the value, which starts as zeros
	void (*clear)(void *value); // frees what the value owns
};

struct mf_share;

// Set up `lock`, and zero the rest.
struct mf_shares {
	pthread_mutex_t lock;
	MF_VEC(struct mf_share *) all;
	uint64_t releases;
};

// After every share has been released.
void mf_shares_free(struct mf_shares *store);

// The share of that kind for `image`, and for `debug` unless that is NULL. It is the caller's alone if `store` is NULL
// or an image is in memory. NULL when memory runs out.
struct mf_share *mf_share_get(struct mf_shares *store, const struct mf_share_kind *kind, const struct mf_image *image,
			      const struct mf_image *debug);
// Takes NULL too. The store keeps some shares that nobody holds, for the next handle.
void mf_share_release(struct mf_share *share);
// Gives the value.
void *mf_share_lock(struct mf_share *share);
void mf_share_unlock(struct mf_share *share);
