#include "target/scan.h"

#include <fcntl.h>
#include <unistd.h>

#define CHUNK_PAGES 64
#define PAGE_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

struct scan {
	struct mf_target *target;
	int page_map;
	const struct mf_map *wanted;
	struct mf_span range; // of the keys
	void (*found)(uint64_t address, void *arg);
	void *arg;
	uint64_t (*pages)[MF_PAGE_SIZE / MF_WORD];
};

static void search_page(const struct scan *scan, const struct mf_read *page)
{
	const uint64_t *words = page->buffer;
	for (size_t i = 0; i < page->done / MF_WORD; i++)
		if (mf_span_holds(scan->range, words[i]) && mf_map_get(scan->wanted, words[i]))
			scan->found(page->address + i * MF_WORD, scan->arg);
}

static void search_chunk(const struct scan *scan, uint64_t start, size_t count)
{
	uint64_t states[CHUNK_PAGES];
	bool knows_states = pread(scan->page_map, states, count * MF_WORD, (off_t)(start / MF_PAGE_SIZE * MF_WORD)) ==
			    (ssize_t)(count * MF_WORD);
	struct mf_read reads[CHUNK_PAGES];
	size_t used = 0;
	for (size_t i = 0; i < count; i++)
		if (!knows_states || states[i] & PAGE_PRESENT_OR_SWAPPED)
			reads[used++] = (struct mf_read){ start + i * MF_PAGE_SIZE, MF_PAGE_SIZE, scan->pages[i], 0 };
	scan->target->ops->read(scan->target, reads, used);
	for (size_t i = 0; i < used; i++)
		search_page(scan, &reads[i]);
}

void mf_scan_heap(struct mf_target *target, const struct mf_map *wanted, void (*found)(uint64_t address, void *arg),
		  void *arg)
{
	struct scan scan = { target,
			     mf_opened(openat(target->thread_directory, "../pagemap", O_RDONLY | O_CLOEXEC)),
			     wanted,
			     { UINT64_MAX, 0 },
			     found,
			     arg,
			     mf_malloc(CHUNK_PAGES * MF_PAGE_SIZE) };
	for (size_t i = 0; i < wanted->capacity; i++) {
		uint64_t key = wanted->slots[i].key;
		if (wanted->slots[i].value)
			scan.range = (struct mf_span){ MF_MIN(scan.range.start, key), MF_MAX(scan.range.end, key + 1) };
	}
	MF_EACH(mapping, &target->mappings.list) {
		if (!scan.pages || mapping->inode || !(mapping->writable || mapping->has_unknown_rights))
			continue;
		for (uint64_t at = mapping->span.start; at < mapping->span.end; at += CHUNK_PAGES * MF_PAGE_SIZE)
			search_chunk(&scan, at, MF_MIN(CHUNK_PAGES, (mapping->span.end - at) / MF_PAGE_SIZE));
	}
	free(scan.pages);
	if (scan.page_map >= 0)
		close(scan.page_map);
}
