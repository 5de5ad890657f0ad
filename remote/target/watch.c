#include "target/watch.h"

#include "target/scan.h"

#define BLOCK_SIZE (16 * MF_KIB) // of the pools in which CPython keeps small objects of one size
#define PAGES_IN_A_STEP 1024
#define MAX_IDLE_LOOKS 256

static void watch_block(uint64_t address, void *arg)
{
	struct mf_watch *watch = arg;
	struct mf_watched_block block = { .address = address & ~(BLOCK_SIZE - 1) };
	if (!mf_map_get(&watch->is_watched, block.address) && mf_vec_push(&watch->blocks, block))
		mf_map_put(&watch->is_watched, block.address, watch);
}

void mf_watch_sweep(struct mf_watch *watch, struct mf_target *target, const struct mf_map *wanted)
{
	size_t pages = watch->lap_started_at ? PAGES_IN_A_STEP : MF_WHOLE_HEAP;
	if (!watch->next) {
		// The target's own list is renewed only as often as new code calls for.
		mf_mappings_free(&watch->mappings);
		mf_error_free(target->ops->list_mappings(target, &watch->mappings)); // a sample will meet it again
		watch->lap_started_at = mf_now();
		watch->steps_in_lap = 0;
	}
	struct mf_search search = mf_search_for(wanted, watch_block, watch);
	watch->next = mf_scan_part(target, &watch->mappings, &search, watch->next, pages);
	watch->steps_in_lap++;
}

static bool search_block(struct mf_snapshot *memory, const struct mf_search *search, uint64_t block)
{
	bool has_any = false;
	uint64_t words[MF_PAGE_SIZE / MF_WORD];
	for (uint64_t page = block; page < block + BLOCK_SIZE; page += MF_PAGE_SIZE)
		if (mf_snapshot_read(memory, page, words, sizeof words))
			has_any |= mf_search_words(search, page, words, MF_COUNT(words));
	return has_any;
}

void mf_watch_look(struct mf_watch *watch, struct mf_snapshot *memory, const struct mf_map *wanted,
		   void (*found)(uint64_t address, void *arg), void *arg)
{
	struct mf_search search = mf_search_for(wanted, found, arg);
	size_t kept = 0;
	MF_EACH(block, &watch->blocks) {
		block->idle = search_block(memory, &search, block->address) ? 0 : block->idle + 1;
		if (block->idle > MAX_IDLE_LOOKS)
			mf_map_remove(&watch->is_watched, block->address);
		else
			watch->blocks.items[kept++] = *block;
	}
	watch->blocks.count = kept;
}

void mf_watch_free(struct mf_watch *watch)
{
	mf_vec_free(&watch->blocks);
	mf_map_free(&watch->is_watched, NULL);
	mf_mappings_free(&watch->mappings);
}
