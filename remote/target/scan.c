#include "target/scan.h"

#include <fcntl.h>
#include <unistd.h>

#define CHUNK_PAGES 64
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
// Costs are counted in the time that it takes to search a page.
#define COST_OF_A_CHUNK 1 // to learn which of its pages are touched
#define HEADERS_FOR_A_PAGE 4
// A debugger waits only a few seconds for its server's answer.
#define MAX_DELEGATED (32 * MF_MIB)

struct scan {
	struct mf_target *target;
	int page_map;
	uint64_t states; // a page is searched if it has one of these
	const struct mf_search *search;
	uint64_t (*pages)[MF_PAGE_SIZE / MF_WORD];
};

struct mf_search mf_search_for(const struct mf_map *wanted, void (*found)(uint64_t address, void *arg), void *arg)
{
	struct mf_span range = { UINT64_MAX, 0 };
	for (size_t i = 0; i < wanted->capacity; i++) {
		uint64_t key = wanted->slots[i].key;
		if (wanted->slots[i].value)
			range = (struct mf_span){ MF_MIN(range.start, key), MF_MAX(range.end, key + 1) };
	}
	return (struct mf_search){ wanted, range, found, .arg = arg };
}

bool mf_search_words(const struct mf_search *search, uint64_t address, const uint64_t *words, size_t count)
{
	bool has_any = false;
	uint64_t start = search->range.start;
	uint64_t size = search->range.end - start;
	for (size_t i = 0; i < count; i++) {
		if (words[i] - start < size && mf_map_get(search->wanted, words[i])) {
			search->found(address + i * MF_WORD, search->arg);
			has_any = true;
		}
	}
	return has_any;
}

// Keeps the pages whose blocks pass the sieve. Gives the cost.
static size_t sift(const struct scan *scan, struct mf_read *pages, size_t *count)
{
	const struct mf_sieve *sieve = &scan->search->sieve;
	unsigned char headers[CHUNK_PAGES][MF_SIEVE_HEADER_SIZE];
	struct mf_read reads[CHUNK_PAGES];
	size_t read_of_page[CHUNK_PAGES];
	size_t used = 0;
	for (size_t i = 0; i < *count; i++) {
		uint64_t block = pages[i].address & ~(sieve->block_size - 1);
		if (!used || reads[used - 1].address != block) {
			reads[used] = (struct mf_read){ block, MF_SIEVE_HEADER_SIZE, headers[used], 0 };
			used++;
		}
		read_of_page[i] = used - 1;
	}
	scan->target->ops->read(scan->target, reads, used);
	size_t kept = 0;
	for (size_t i = 0; i < *count; i++) {
		const struct mf_read *header = &reads[read_of_page[i]];
		if (header->done == header->size && sieve->passes(sieve, header->buffer))
			pages[kept++] = pages[i];
	}
	*count = kept;
	return used / HEADERS_FOR_A_PAGE;
}

// Gives the cost.
static size_t search_chunk(const struct scan *scan, uint64_t start, size_t count)
{
	uint64_t states[CHUNK_PAGES];
	// The map has an entry for each of the kernel's pages, which may be several of ours.
	size_t per_entry = (size_t)getpagesize() / MF_PAGE_SIZE;
	size_t size = (count + per_entry - 1) / per_entry * MF_WORD;
	bool knows_states = pread(scan->page_map, states, size, (off_t)(start / MF_PAGE_SIZE / per_entry * MF_WORD)) ==
			    (ssize_t)size;
	struct mf_read reads[CHUNK_PAGES];
	size_t used = 0;
	for (size_t i = 0; i < count; i++)
		if (!knows_states || states[i / per_entry] & scan->states)
			reads[used++] = (struct mf_read){ start + i * MF_PAGE_SIZE, MF_PAGE_SIZE, scan->pages[i], 0 };
	size_t cost = COST_OF_A_CHUNK + (scan->search->sieve.passes ? sift(scan, reads, &used) : 0);
	scan->target->ops->read(scan->target, reads, used);
	for (size_t i = 0; i < used; i++)
		mf_search_words(scan->search, reads[i].address, reads[i].buffer, reads[i].done / MF_WORD);
	return cost + used;
}

static bool may_be_heap(const struct mf_mapping *mapping)
{
	return !mapping->inode && (mapping->writable || mapping->has_unknown_rights);
}

static uint64_t search_mappings(const struct scan *scan, const struct mf_mappings *mappings, uint64_t from,
				size_t page_limit)
{
	size_t cost = 0;
	MF_EACH(mapping, &mappings->list) {
		if (!may_be_heap(mapping))
			continue;
		for (uint64_t at = MF_MAX(mapping->span.start, from); at < mapping->span.end;
		     at += CHUNK_PAGES * MF_PAGE_SIZE) {
			if (cost >= page_limit)
				return at;
			cost += search_chunk(scan, at, MF_MIN(CHUNK_PAGES, (mapping->span.end - at) / MF_PAGE_SIZE));
		}
	}
	return 0;
}

uint64_t mf_scan_part(struct mf_target *target, const struct mf_mappings *mappings, const struct mf_search *search,
		      uint64_t from, size_t page_limit)
{
	struct scan scan = { target, mf_opened(openat(target->thread_directory, "../pagemap", O_RDONLY | O_CLOEXEC)),
			     PAGE_PRESENT | (page_limit == MF_WHOLE_HEAP ? PAGE_SWAPPED : 0), search,
			     mf_malloc(CHUNK_PAGES * MF_PAGE_SIZE) };
	uint64_t next = scan.pages ? search_mappings(&scan, mappings, from, page_limit) : 0;
	free(scan.pages);
	if (scan.page_map >= 0)
		close(scan.page_map);
	return next;
}

static void delegate_search(struct mf_target *target, struct mf_span rest, uint64_t word,
			    const struct mf_search *search)
{
	while (rest.start < rest.end) {
		struct mf_span part = { rest.start, rest.start + MF_MIN(rest.end - rest.start, MAX_DELEGATED) };
		uint64_t address = target->search(target, part, word);
		bool is_found = mf_span_holds(part, address);
		if (is_found && address % MF_WORD == 0)
			search->found(address, search->arg);
		rest.start = is_found ? address - address % MF_WORD + MF_WORD : part.end;
	}
}

void mf_scan_heap(struct mf_target *target, const struct mf_map *wanted, void (*found)(uint64_t address, void *arg),
		  void *arg)
{
	struct mf_search search = mf_search_for(wanted, found, arg);
	if (!target->search) {
		mf_scan_part(target, &target->mappings, &search, 0, MF_WHOLE_HEAP);
		return;
	}
	MF_EACH(mapping, &target->mappings.list)
		for (size_t i = 0; may_be_heap(mapping) && i < wanted->capacity; i++)
			if (wanted->slots[i].value)
				delegate_search(target, mapping->span, wanted->slots[i].key, &search);
}
