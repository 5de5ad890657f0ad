// learned.c: the parts of a file that are shares, and so are learned once for all the handles that use one cache.
#include "elf/file.h"
#include "elf/frame_index.h"
#include "elf/function_index.h"
#include "elf/symbol_search.h"

struct digest {
	bool is_made;
	void *block;
};

struct whole_table {
	bool is_read;
	struct mf_cfi cfi;
};

static void clear_frames(void *index)
{
	mf_frame_index_clear(index);
}

static void clear_whole_table(void *table)
{
	mf_cfi_free(&((struct whole_table *)table)->cfi);
}

static void clear_functions(void *index)
{
	mf_function_index_clear(index);
}

static void clear_digest(void *digest)
{
	free(((struct digest *)digest)->block);
}

static void clear_notes(void *notes)
{
	mf_map_free(notes, free);
}

static const struct mf_share_kind eh_frame_kind = { sizeof(struct mf_frame_index), clear_frames };
static const struct mf_share_kind debug_frame_kind = { sizeof(struct whole_table), clear_whole_table };
static const struct mf_share_kind functions_kind = { sizeof(struct mf_function_index), clear_functions };
static const struct mf_share_kind digest_kind = { sizeof(struct digest), clear_digest };
static const struct mf_share_kind notes_kind = { sizeof(struct mf_map), clear_notes };

// Gives the value of the share in `slot`, locked. NULL if the file is not open, or memory runs out.
static void *lock_part(struct mf_file *file, struct mf_share **slot, const struct mf_share_kind *kind,
		       const struct mf_image *debug)
{
	if (!*slot && file->image.elf)
		*slot = mf_share_get(file->search->shares, kind, &file->image,
				     debug && debug->elf && debug != &file->image ? debug : NULL);
	return *slot ? mf_share_lock(*slot) : NULL;
}

static const struct mf_fde *find_in_eh_frame(struct mf_file *file, uint64_t address, const struct mf_cfi **table)
{
	bool is_first = !file->shares[MF_PART_EH_FRAME];
	struct mf_frame_index *index = lock_part(file, &file->shares[MF_PART_EH_FRAME], &eh_frame_kind, NULL);
	if (!index)
		return NULL;
	const struct mf_fde *fde = mf_frame_index_find(index, &file->image, address, table);
	size_t count = index->count;
	mf_share_unlock(file->shares[MF_PART_EH_FRAME]);
	if (is_first)
		mf_log(&file->notices->log, "%s: unwind information for %zu functions", file->path, count);
	return fde;
}

static const struct mf_fde *find_in_debug_frame(struct mf_file *file, uint64_t address, const struct mf_cfi **table)
{
	struct mf_share **slot = &file->shares[MF_PART_DEBUG_FRAME];
	if (!*slot)
		file->debug_frame_source = mf_file_image_with(file, ".debug_frame");
	struct whole_table *whole = lock_part(file, slot, &debug_frame_kind, file->debug_frame_source);
	if (!whole)
		return NULL;
	uint64_t failures = mf_allocation_failures();
	if (!whole->is_read)
		mf_cfi_load_debug_frame(&whole->cfi, file->debug_frame_source);
	whole->is_read = mf_allocation_failures() == failures;
	if (!whole->is_read)
		mf_cfi_free(&whole->cfi);
	*table = &whole->cfi;
	const struct mf_fde *fde = mf_span_find(&whole->cfi.fdes, address);
	mf_share_unlock(*slot);
	return fde;
}

const struct mf_fde *mf_file_find_fde(struct mf_file *file, uint64_t address, const struct mf_cfi **table)
{
	const struct mf_cfi *unused;
	table = table ? table : &unused;
	return find_in_eh_frame(file, address, table) ?: find_in_debug_frame(file, address, table);
}

// A debug file may be found only when names are wanted. What was given out of the first index must stay valid then.
static struct mf_share **functions_slot(struct mf_file *file, struct mf_symbol_sources *sources)
{
	static const struct mf_image none = { 0 };
	if (!file->symbols_source)
		file->symbols_source = file->image.elf ? mf_file_image_with(file, ".symtab") : NULL;
	bool has_debug = file->symbols_source == &file->debug && file->debug.elf;
	*sources = (struct mf_symbol_sources){ &file->image, has_debug ? &file->debug : &none };
	return &file->shares[has_debug ? MF_PART_FUNCTIONS_WITH_DEBUG : MF_PART_FUNCTIONS];
}

const struct mf_symbols *mf_file_symbols(struct mf_file *file)
{
	static const struct mf_symbols none = { 0 };
	struct mf_symbol_sources sources;
	struct mf_share **slot = functions_slot(file, &sources);
	struct mf_function_index *index = lock_part(file, slot, &functions_kind, sources.debug);
	if (!index)
		return &none;
	const struct mf_symbols *symbols = mf_function_index_list(index, sources);
	mf_share_unlock(*slot);
	return symbols ? symbols : &none;
}

const struct mf_symbol *mf_file_find_function(struct mf_file *file, uint64_t address)
{
	struct mf_symbol_sources sources;
	struct mf_share **slot = functions_slot(file, &sources);
	bool is_first = !*slot;
	struct mf_function_index *index = lock_part(file, slot, &functions_kind, sources.debug);
	if (!index)
		return NULL;
	const struct mf_symbol *symbol = mf_function_index_find(index, sources, address);
	size_t count = index->functions.count;
	mf_share_unlock(*slot);
	if (is_first)
		mf_log(&file->notices->log, "%s: %zu symbols for functions", file->path, count);
	return symbol;
}

void mf_file_seek_symbols(struct mf_file *file, const char *const *names)
{
	struct mf_symbol_search *search = lock_part(file, &file->shares[MF_PART_SEARCH], &mf_symbol_search_kind, NULL);
	if (!search)
		return;
	mf_symbol_search_run(search, &file->image, names, NULL);
	mf_share_unlock(file->shares[MF_PART_SEARCH]);
}

size_t mf_file_find_symbols(struct mf_file *file, const char *name, const GElf_Sym **ret)
{
	struct mf_symbol_search *search = lock_part(file, &file->shares[MF_PART_SEARCH], &mf_symbol_search_kind, NULL);
	if (!search)
		return 0;
	mf_symbol_search_run(search, &file->image, (const char *const[]){ name, NULL }, NULL);
	const struct mf_sought_name *answer = mf_symbol_search_answer(search, name);
	size_t count = answer ? answer->symbols.count : 0;
	*ret = answer ? answer->symbols.items : NULL;
	mf_share_unlock(file->shares[MF_PART_SEARCH]);
	return count;
}

static bool defines_none(struct mf_shares *store, const struct mf_image *image, const char *const *names)
{
	struct mf_share *share = mf_share_get(store, &mf_symbol_search_kind, image, NULL);
	if (!share)
		return false;
	struct mf_symbol_search *search = mf_share_lock(share);
	mf_symbol_search_run(search, image, names, NULL);
	const struct mf_sought_name *answer;
	while (*names && (answer = mf_symbol_search_answer(search, *names)) && !answer->symbols.count)
		names++;
	mf_share_unlock(share);
	mf_share_release(share);
	return !*names;
}

bool mf_file_surely_lacks(struct mf_file *file, const struct mf_mapping *mapping, const char *const *names)
{
	if (file->tried.image || !file->inode)
		return false;
	struct mf_image image;
	GElf_Shdr header;
	if (!file->tried.sought &&
	    mf_image_open_fd(&image, file->target->ops->open_mapped_file(file->target, mapping))) {
		file->lacks_sought = mf_image_section(&image, ".symtab", &header) &&
				     defines_none(file->search->shares, &image, names);
		mf_image_close(&image);
	}
	file->tried.sought = true;
	return file->lacks_sought;
}

const void *mf_file_digest(struct mf_file *file, void *(*make)(struct mf_file *file, void *arg), void *arg)
{
	struct digest *digest = lock_part(file, &file->shares[MF_PART_DIGEST], &digest_kind, NULL);
	if (!digest)
		return NULL;
	uint64_t failures = mf_allocation_failures();
	if (!digest->is_made)
		digest->block = make(file, arg);
	digest->is_made = mf_allocation_failures() == failures;
	if (!digest->is_made) {
		free(digest->block);
		digest->block = NULL;
	}
	const void *block = digest->block;
	mf_share_unlock(file->shares[MF_PART_DIGEST]);
	return block;
}

const void *mf_file_note(struct mf_file *file, uint64_t address)
{
	struct mf_map *notes = lock_part(file, &file->shares[MF_PART_NOTES], &notes_kind, NULL);
	if (!notes)
		return NULL;
	const void *note = mf_map_get(notes, address);
	mf_share_unlock(file->shares[MF_PART_NOTES]);
	return note;
}

const void *mf_file_add_note(struct mf_file *file, uint64_t address, const void *note, size_t size)
{
	struct mf_map *notes = lock_part(file, &file->shares[MF_PART_NOTES], &notes_kind, NULL);
	if (!notes)
		return NULL;
	void *copy = mf_map_get(notes, address);
	if (!copy && (copy = mf_malloc(size)) && !mf_map_put(notes, address, memcpy(copy, note, size))) {
		free(copy);
		copy = NULL;
	}
	mf_share_unlock(file->shares[MF_PART_NOTES]);
	return copy;
}
