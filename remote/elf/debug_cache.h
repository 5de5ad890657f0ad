// debug_cache.h: what several handles learn of files once between them: the shares, and line information, which goes
// by build id where there is one. Reading lines is most of the cost of naming.
#pragma once

#include "elf/file.h"
#include "elf/learner.h"

struct mf_debug_cache {
	struct mf_shares shares;
	struct mf_learner learner;
	// For lines the cache opens files of its own, since a handle may be reading its copy on another thread, or be
	// closed.
	pthread_mutex_t lock;
	MF_VEC(struct mf_file *) files;
};

// As mf_lines_find. The texts live as long as the cache, or else as the file. `cache` may be NULL.
size_t mf_debug_cache_find(struct mf_debug_cache *cache, struct mf_file *file, uint64_t address,
			   struct mf_source_place ret[MF_MAX_INLINE_DEPTH]);
