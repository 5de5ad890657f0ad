#include "elf/frame_index.h"

#include "base/util.h"
#include "elf/section.h"

#include <dwarf.h>

#define TABLE_VERSION 1
#define MAX_ENTRY_SIZE (16 * MF_MIB)

// As the Linux Standard Base gives .eh_frame_hdr, with the encodings that all linkers choose.
struct table_header {
	uint8_t version, frames_encoding, count_encoding, row_encoding;
	int32_t frames; // from this field
	uint32_t count;
};

// Both count from the start of .eh_frame_hdr.
struct row {
	int32_t code, fde;
};

struct entry_header {
	uint32_t length;       // of what follows this field
	uint32_t cie_distance; // back from this field
};

struct paged {
	struct mf_section section;
	struct mf_map *pages;
};

struct search {
	struct mf_frame_index *index;
	struct paged table, frames;
	bool has_met_damage;
};

static const unsigned char *page_at(struct paged *paged, uint64_t start)
{
	unsigned char *page = mf_map_get(paged->pages, start);
	if (page)
		return page;
	page = mf_calloc(1, MF_PAGE_SIZE);
	if (page && mf_section_read(&paged->section, start, page, MF_PAGE_SIZE) &&
	    mf_map_put(paged->pages, start, page))
		return page;
	free(page);
	return NULL;
}

static bool read_paged(struct paged *paged, uint64_t offset, void *buffer, size_t size)
{
	if (size > paged->section.header.sh_size || offset > paged->section.header.sh_size - size)
		return false;
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t within = (offset + done) % MF_PAGE_SIZE;
		const unsigned char *page = page_at(paged, offset + done - within);
		if (!page)
			return false;
		part = MF_MIN(size - done, MF_PAGE_SIZE - within);
		memcpy((char *)buffer + done, page + within, part);
	}
	return true;
}

static struct search start_search(struct mf_frame_index *index, const struct mf_image *image)
{
	struct search search = { index, .table.pages = &index->table_pages, .frames.pages = &index->frames_pages };
	mf_section_open(&search.table.section, image, index->table_section);
	mf_section_open(&search.frames.section, image, index->frames_section);
	return search;
}

static void open_table(struct mf_frame_index *index, const struct mf_image *image)
{
	GElf_Shdr unused;
	index->table_section = elf_ndxscn(mf_image_section(image, ".eh_frame_hdr", &unused));
	index->frames_section = elf_ndxscn(mf_image_section(image, ".eh_frame", &unused));
	struct search search = start_search(index, image);
	const GElf_Shdr *table = &search.table.section.header;
	struct table_header header;
	index->has_table = read_paged(&search.table, 0, &header, sizeof header) && header.version == TABLE_VERSION &&
			   header.frames_encoding == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
			   header.count_encoding == DW_EH_PE_udata4 &&
			   header.row_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
			   table->sh_addr + offsetof(struct table_header, frames) + (uint64_t)(int64_t)header.frames ==
				   search.frames.section.header.sh_addr &&
			   header.count && header.count <= (table->sh_size - sizeof header) / sizeof(struct row);
	index->count = index->has_table ? header.count : 0;
}

struct place {
	uint64_t code, fde; // addresses
};

static struct place read_row(struct search *search, size_t number)
{
	struct row row = { 0 };
	search->has_met_damage |=
		!read_paged(&search->table, sizeof(struct table_header) + number * sizeof row, &row, sizeof row);
	uint64_t base = search->table.section.header.sh_addr;
	return (struct place){ base + (uint64_t)(int64_t)row.code, base + (uint64_t)(int64_t)row.fde };
}

// How many rows start at or before `address`.
static size_t rank(struct search *search, uint64_t address)
{
	size_t low = 0;
	struct mf_span bounds = { 0, UINT64_MAX };
	for (size_t high = search->index->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		uint64_t code = read_row(search, middle).code;
		search->has_met_damage |= code < bounds.start || code > bounds.end;
		if (code <= address) {
			low = middle + 1;
			bounds.start = code;
		} else {
			high = middle;
			bounds.end = code;
		}
	}
	return low;
}

// 0 if there is no entry.
static size_t read_entry_size(struct search *search, uint64_t offset, struct entry_header *ret)
{
	return read_paged(&search->frames, offset, ret, sizeof *ret) && ret->length >= sizeof ret->cie_distance &&
			       ret->length <= MF_MIN(MAX_ENTRY_SIZE, search->frames.section.header.sh_size) ?
		       sizeof ret->length + ret->length :
		       0;
}

// Makes a table of an FDE and, just before it, its CIE. The FDE keeps its address, from which its pointers count.
static void copy_fde(struct search *search, uint64_t address, struct mf_cfi *ret)
{
	struct entry_header fde;
	struct entry_header cie;
	uint64_t fde_offset = address - search->frames.section.header.sh_addr;
	size_t fde_size = read_entry_size(search, fde_offset, &fde);
	if (!fde_size)
		return;
	uint64_t cie_offset = fde_offset + sizeof fde.length - fde.cie_distance;
	uint64_t cie_size = read_entry_size(search, cie_offset, &cie);
	unsigned char *bytes = cie_size && !cie.cie_distance ? mf_malloc(cie_size + fde_size) : NULL;
	if (!bytes || !read_paged(&search->frames, cie_offset, bytes, cie_size) ||
	    !read_paged(&search->frames, fde_offset, bytes + cie_size, fde_size)) {
		free(bytes);
		return;
	}
	fde.cie_distance = (uint32_t)(cie_size + sizeof fde.length);
	memcpy(bytes + cie_size, &fde, sizeof fde);
	mf_cfi_adopt(ret, bytes, cie_size + fde_size, address - cie_size, &cie_size, 1);
}

static void free_excerpt(void *excerpt)
{
	mf_cfi_free(excerpt);
	free(excerpt);
}

// NULL unless the row leads to an FDE for the code that the row names.
static const struct mf_cfi *excerpt_for(struct search *search, size_t number)
{
	struct mf_cfi *excerpt = mf_map_get(&search->index->excerpts, number);
	if (excerpt || !(excerpt = mf_calloc(1, sizeof *excerpt)))
		return excerpt;
	struct place place = read_row(search, number);
	copy_fde(search, place.fde, excerpt);
	if (excerpt->fdes.count && excerpt->fdes.items[0].span.start == place.code &&
	    mf_map_put(&search->index->excerpts, number, excerpt))
		return excerpt;
	free_excerpt(excerpt);
	return NULL;
}

static const struct mf_cfi *search_table(struct search *search, uint64_t address)
{
	size_t after = rank(search, address);
	for (size_t back = 1; back <= MF_MIN(after, MF_MAX_NESTED_SPANS); back++) {
		const struct mf_cfi *excerpt = excerpt_for(search, after - back);
		if (excerpt && mf_span_holds(excerpt->fdes.items[0].span, address))
			return excerpt;
		search->has_met_damage |= !excerpt;
	}
	// A row whose address was damaged upwards hides the code that it should lead to.
	search->has_met_damage |= after < search->index->count && !excerpt_for(search, after);
	// lld 14 sorts the distances as unsigned numbers, and so puts code that lies before the table last.
	search->has_met_damage |= read_row(search, 0).code > read_row(search, search->index->count - 1).code;
	return NULL;
}

static void index_whole(struct mf_frame_index *index, const struct mf_section *frames)
{
	uint64_t failures = mf_allocation_failures();
	void *bytes = mf_section_copy(frames);
	if (bytes)
		mf_cfi_adopt(&index->whole, bytes, frames->header.sh_size, frames->header.sh_addr, NULL, 0);
	index->has_whole = mf_allocation_failures() == failures;
	if (!index->has_whole)
		mf_cfi_free(&index->whole);
	if (!index->has_table)
		index->count = index->whole.fdes.count;
}

const struct mf_fde *mf_frame_index_find(struct mf_frame_index *index, const struct mf_image *image, uint64_t address,
					 const struct mf_cfi **table)
{
	uint64_t failures = mf_allocation_failures();
	if (!index->was_opened)
		open_table(index, image);
	if (!index->has_whole) {
		struct search search = start_search(index, image);
		const struct mf_cfi *excerpt = index->has_table ? search_table(&search, address) : NULL;
		if (mf_allocation_failures() != failures)
			return NULL;
		index->was_opened = true;
		*table = excerpt;
		if (excerpt || (index->has_table && !search.has_met_damage))
			return excerpt ? excerpt->fdes.items : NULL;
		index_whole(index, &search.frames.section);
	}
	*table = &index->whole;
	return mf_span_find(&index->whole.fdes, address);
}

void mf_frame_index_clear(struct mf_frame_index *index)
{
	mf_map_free(&index->table_pages, free);
	mf_map_free(&index->frames_pages, free);
	mf_map_free(&index->excerpts, free_excerpt);
	mf_cfi_free(&index->whole);
}
