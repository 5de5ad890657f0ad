#include "target/watch.h"

#define BLOCK_SIZE (16 * MF_KIB) // of the pools in which CPython keeps small objects of one size
#define PAGES_IN_A_STEP 512
#define THOROUGH_PAGES 128 // of those, beside a quick sweep
#define MAX_IDLE_LOOKS 256

static void watch_block(uint64_t address, void *arg)
{
	struct mf_watch *watch = arg;
	struct mf_watched_block block = { .address = address & ~(BLOCK_SIZE - 1) };
	if (!mf_map_get(&watch->is_watched, block.address) && mf_vec_push(&watch->blocks, block))
		mf_map_put(&watch->is_watched, block.address, watch);
}

static void step(struct mf_sweep *sweep, struct mf_target *target, struct mf_search search, size_t pages)
{
	if (!sweep->next) {
		// The target's own list is renewed only as often as new code calls for.
		mf_mappings_free(&sweep->mappings);
		mf_error_free(target->ops->list_mappings(target, &sweep->mappings)); // a sample will meet it again
		sweep->lap_started_at = mf_now();
		sweep->steps_in_lap = 0;
	}
	search.sieve = sweep->sieve;
	sweep->next = mf_scan_part(target, &sweep->mappings, &search, sweep->next, pages);
	sweep->steps_in_lap++;
}

void mf_watch_sweep(struct mf_watch *watch, struct mf_target *target, const struct mf_map *wanted)
{
	struct mf_search search = mf_search_for(wanted, watch_block, watch);
	if (!watch->thorough.lap_started_at) {
		step(&watch->thorough, target, search, MF_WHOLE_HEAP);
		return;
	}
	bool has_quick = watch->quick.sieve.passes;
	step(&watch->thorough, target, search, has_quick ? THOROUGH_PAGES : PAGES_IN_A_STEP);
	if (has_quick)
		step(&watch->quick, target, search, PAGES_IN_A_STEP - THOROUGH_PAGES);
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
	mf_mappings_free(&watch->thorough.mappings);
	mf_mappings_free(&watch->quick.mappings);
}
