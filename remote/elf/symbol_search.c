#include "elf/symbol_search.h"

#include "base/map.h"
#include "base/span.h"
#include "base/util.h"
#include "elf/section.h"

#define CHUNK_SIZE (64 * MF_KIB)
// Chunks overlap by this much. A longer name is not found.
#define MAX_NAME_SIZE 256
// A damaged file may have one name any number of times.
#define MAX_FINDS 1024

struct pass {
	struct mf_sought_name *first, *end;
	bool ends_a_name[UINT8_MAX + 1];
	struct mf_map by_offset; // in the table of names
	struct mf_span offsets;	 // of all those
};

// A linker may store one name as the tail of another, so it is the ends of the strings that are compared.
static void match_tail(struct pass *pass, const char *chunk, size_t length, uint64_t chunk_offset)
{
	for (struct mf_sought_name *sought = pass->first; sought < pass->end; sought++) {
		size_t size = strlen(sought->name);
		if (size > length || memcmp(chunk + length - size, sought->name, size) != 0)
			continue;
		uint64_t offset = chunk_offset + length - size;
		if (pass->by_offset.count < MAX_FINDS && mf_map_put(&pass->by_offset, offset, sought))
			pass->offsets = (struct mf_span){ MF_MIN(pass->offsets.start, offset),
							  MF_MAX(pass->offsets.end, offset + 1) };
	}
}

static void find_names(struct pass *pass, const struct mf_section *names, const _Atomic bool *must_stop)
{
	mf_map_clear(&pass->by_offset, NULL);
	pass->offsets = (struct mf_span){ UINT64_MAX, 0 };
	char *chunk = mf_malloc(CHUNK_SIZE);
	size_t size = CHUNK_SIZE;
	for (uint64_t at = 0; chunk && size == CHUNK_SIZE && !(must_stop && *must_stop); at += size - MAX_NAME_SIZE) {
		size = mf_section_read(names, at, chunk, CHUNK_SIZE);
		for (const char *end = chunk + 1;
		     end < chunk + size && (end = memchr(end, '\0', (size_t)(chunk + size - end))); end++)
			if (pass->ends_a_name[(uint8_t)end[-1]])
				match_tail(pass, chunk, (size_t)(end - chunk), at);
	}
	free(chunk);
}

static void check_symbol(const GElf_Sym *symbol, void *arg)
{
	struct pass *pass = arg;
	struct mf_sought_name *sought =
		mf_span_holds(pass->offsets, symbol->st_name) ? mf_map_get(&pass->by_offset, symbol->st_name) : NULL;
	if (sought && sought->symbols.count < MAX_FINDS)
		(void)mf_vec_push(&sought->symbols, *symbol);
}

static void keep_first(struct mf_symbol_search *search, size_t count)
{
	while (search->names.count > count) {
		struct mf_sought_name *sought = &search->names.items[--search->names.count];
		free(sought->name);
		mf_vec_free(&sought->symbols);
	}
}

void mf_symbol_search_run(struct mf_symbol_search *search, const struct mf_image *image, const char *const *names,
			  const _Atomic bool *must_stop)
{
	uint64_t failures = mf_allocation_failures();
	size_t answered = search->names.count;
	struct pass pass = { 0 };
	for (; *names; names++) {
		char *name = **names && !mf_symbol_search_answer(search, *names) ? mf_strdup(*names) : NULL;
		if (name && mf_vec_push(&search->names, (struct mf_sought_name){ .name = name }))
			pass.ends_a_name[(uint8_t)name[strlen(name) - 1]] = true;
		else
			free(name);
	}
	if (search->names.count == answered)
		return;
	pass.first = search->names.items + answered;
	pass.end = search->names.items + search->names.count;
	for (struct mf_symbol_table table = { 0 }; mf_next_symbol_table(image, &table);) {
		find_names(&pass, &table.names, must_stop);
		if (pass.by_offset.count)
			mf_symbol_table_each(&table, check_symbol, &pass);
	}
	mf_map_free(&pass.by_offset, NULL);
	if (mf_allocation_failures() != failures || (must_stop && *must_stop))
		keep_first(search, answered);
}

const struct mf_sought_name *mf_symbol_search_answer(const struct mf_symbol_search *search, const char *name)
{
	MF_EACH(sought, &search->names)
		if (strcmp(sought->name, name) == 0)
			return sought;
	return NULL;
}

static void clear(void *value)
{
	struct mf_symbol_search *search = value;
	keep_first(search, 0);
	mf_vec_free(&search->names);
}

const struct mf_share_kind mf_symbol_search_kind = { sizeof(struct mf_symbol_search), clear };
