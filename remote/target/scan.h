// scan.h: searches the target's heap for pointers, where no list leads to what we want.
#pragma once

#include "base/map.h"
#include "target/target.h"

// Calls `found` with the address of each word in private memory whose value is a key of `wanted`. Pages that the target
// has never touched are skipped, if /proc tells which they are.
void mf_scan_heap(struct mf_target *target, const struct mf_map *wanted, void (*found)(uint64_t address, void *arg),
		  void *arg);

// The parts of that function.

#define MF_SIEVE_HEADER_SIZE 48

// Tells from the first bytes of an aligned block of memory whether the block is worth a search.
struct mf_sieve {
	bool (*passes)(const struct mf_sieve *sieve, const unsigned char *header); // NULL if all blocks are
	uint64_t block_size; // a power of two, and at least a page
	uint64_t kinds;	     // for `passes`
};

struct mf_search {
	const struct mf_map *wanted;
	struct mf_span range; // of the keys
	void (*found)(uint64_t address, void *arg);
	void *arg;
	struct mf_sieve sieve;
};

#define MF_WHOLE_HEAP SIZE_MAX

struct mf_search mf_search_for(const struct mf_map *wanted, void (*found)(uint64_t address, void *arg), void *arg);
// `words` is a copy of what is at `address`. False if none of them is wanted.
bool mf_search_words(const struct mf_search *search, uint64_t address, const uint64_t *words, size_t count);
// Searches about `page_limit` pages, from an address on. Gives the address to go on from, or 0 at the end. Only a
// search of MF_WHOLE_HEAP brings back pages that were swapped out.
uint64_t mf_scan_part(struct mf_target *target, const struct mf_mappings *mappings, const struct mf_search *search,
		      uint64_t from, size_t page_limit);
