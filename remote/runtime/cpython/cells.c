#include "runtime/cpython/cells.h"

#include "runtime/cpython/cell_files.h"
#include "runtime/cpython/tables.h"

// A cell that is run again keeps its file's name and gets a new number.
#define TITLE_LIFE (100 * MF_MILLISECOND)
#define MAX_CELL_SIZE (16 * MF_MIB)
enum { LINES_IN_CACHE_ENTRY = 2 };
// An int's first digit, counted from the end of the object header, and the word before it if that is the only digit.
enum { FIRST_DIGIT = 8, ONE_DIGIT_SIZE = 1, ONE_DIGIT_TAG = 1 << 3, TAG_IMMORTAL = 1 << 2 };

struct cell {
	const char *title;
	uint64_t expires;
};

// The main interpreter is the oldest, and so the last in the list.
static uint64_t find_module_variable(struct mf_cpython *python, struct mf_heap heap, const char *module,
				     const char *name)
{
	const struct mf_tstates *tstates = &python->tstates;
	uint64_t interp = tstates->heads.count ? tstates->heads.items[tstates->heads.count - 1].interp : 0;
	return interp ? mf_heap_attribute(heap, mf_heap_module(heap, interp, module), name) : 0;
}

struct search {
	struct mf_heap heap;
	const char *key;
	uint64_t value;
};

static bool pass_other_keys(struct mf_dict_entry entry, void *arg)
{
	struct search *search = arg;
	char *key = mf_heap_read_string(search->heap, entry.key);
	if (key && strcmp(key, search->key) == 0)
		search->value = entry.value;
	free(key);
	return !search->value;
}

// The temporary directory in a file's name need not be ASCII.
static uint64_t find_by_file(struct mf_heap heap, uint64_t dict, const char *file)
{
	struct search search = { heap, file, 0 };
	if (dict)
		mf_heap_each_entry(heap, dict, pass_other_keys, &search);
	return search.value;
}

// 0 for anything but a positive int below 2^30.
static unsigned read_small_int(struct mf_heap heap, uint64_t object)
{
	uint64_t size = mf_heap_field(heap, object, MF_OB_SIZE);
	bool has_one_digit = heap.layout->version >= MF_PYTHON(3, 12) ?
				     (size & ~(uint64_t)TAG_IMMORTAL) == ONE_DIGIT_TAG :
				     size == ONE_DIGIT_SIZE;
	return has_one_digit && mf_heap_is_instance(heap, object, "int") ?
		       (uint32_t)mf_heap_field(heap, object, FIRST_DIGIT) :
		       0;
}

static unsigned read_number(struct mf_cpython *python, const char *file)
{
	if (mf_starts_with(file, MF_NUMBERED_CELL_PREFIX))
		return (unsigned)strtoul(file + strlen(MF_NUMBERED_CELL_PREFIX), NULL, 10);
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, python->modules->target);
	struct mf_heap heap = { &python->build.layout, &memory, 0 };
	uint64_t *class = &python->cells.shell_class;
	if (!*class)
		*class = find_module_variable(python, heap, "IPython.core.interactiveshell", "InteractiveShell");
	uint64_t shell = *class ? mf_heap_dict_get(heap, mf_heap_field(heap, *class, MF_TP_DICT), "_instance") : 0;
	uint64_t numbers = mf_heap_attribute(heap, mf_heap_attribute(heap, shell, "compile"), "_filename_map");
	unsigned number = read_small_int(heap, find_by_file(heap, numbers, file));
	mf_snapshot_free(&memory);
	return number;
}

static struct cell *find_cell(struct mf_cells *cells, const char *file)
{
	struct cell *cell = mf_map_get(&cells->by_file, (uintptr_t)file);
	if (cell || ((cell = mf_calloc(1, sizeof *cell)) && mf_map_put(&cells->by_file, (uintptr_t)file, cell)))
		return cell;
	free(cell);
	return NULL;
}

// Cells that run outside the history share a number. Source is found by title, so each file needs its own.
static const char *claim_title(struct mf_cpython *python, const char *file, unsigned number)
{
	struct mf_pool *strings = python->context.strings;
	const char *title = mf_pool_format(strings, "Cell In[%u]", number);
	const char *owner = title ? mf_map_get(&python->cells.by_title, (uintptr_t)title) : NULL;
	if (owner && owner != file)
		title = mf_pool_format(strings, "Cell In[%u] %s", number, basename(file));
	return title && mf_map_put(&python->cells.by_title, (uintptr_t)title, (void *)file) ? title : NULL;
}

const char *mf_cell_title(struct mf_cpython *python, const char *file)
{
	struct cell *cell = find_cell(&python->cells, file);
	uint64_t start = mf_now();
	if (!cell || start < cell->expires)
		return cell ? cell->title : NULL;
	// A dictionary that is read while it grows can seem to lack the cell, which then keeps its title.
	unsigned number = read_number(python, file);
	cell->title = (number ? claim_title(python, file, number) : NULL) ?: cell->title;
	cell->expires = MF_MAX(start + TITLE_LIFE, mf_rest_until(start));
	return cell->title;
}

// A line that was cut has lost its end, so each is given one anew.
static char *join_lines(struct mf_heap heap, uint64_t list)
{
	MF_VEC(char) text = { 0 };
	uint64_t count = mf_heap_field(heap, list, MF_OB_SIZE);
	uint64_t items = mf_heap_field(heap, list, MF_LIST_ITEMS);
	bool is_whole = mf_heap_is_instance(heap, list, "list");
	for (uint64_t i = 0; is_whole && i < count; i++) {
		char *line = mf_heap_read_string(heap, mf_heap_word(heap, items + i * MF_WORD));
		size_t length = line ? strcspn(line, "\n") : 0;
		is_whole = line && text.count < MAX_CELL_SIZE;
		for (size_t at = 0; is_whole && at <= length; at++)
			is_whole = mf_vec_push(&text, at < length ? line[at] : '\n');
		free(line);
	}
	if (!is_whole || !mf_vec_push(&text, '\0'))
		mf_vec_free(&text);
	return text.items;
}

bool mf_cpython_read_cell(struct mf_runtime *runtime, const char *title, char **ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	const char *file =
		python->cells.by_title.count ?
			mf_map_get(&python->cells.by_title, (uintptr_t)mf_pool_string(python->context.strings, title)) :
			NULL;
	if (!file)
		return false;
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, python->modules->target);
	struct mf_heap heap = { &python->build.layout, &memory, 0 };
	uint64_t entry = find_by_file(heap, find_module_variable(python, heap, "linecache", "cache"), file);
	bool has_lines = mf_heap_has_flag(heap, entry, MF_TPFLAGS_TUPLE_SUBCLASS) &&
			 mf_heap_field(heap, entry, MF_OB_SIZE) > LINES_IN_CACHE_ENTRY;
	*ret = has_lines ? join_lines(heap, mf_heap_tuple_item(heap, entry, LINES_IN_CACHE_ENTRY)) : NULL;
	mf_snapshot_free(&memory);
	return true;
}

void mf_cells_free(struct mf_cells *cells)
{
	mf_map_free(&cells->by_file, free);
	mf_map_free(&cells->by_title, NULL);
}
