#include "elf/function_index.h"

#include "base/util.h"
#include "elf/debug_files.h"
#include "elf/section.h"

// There is room for every symbol of the table.
static void add_function(const GElf_Sym *symbol, void *arg)
{
	struct mf_function_index *index = arg;
	if (mf_is_function_symbol(symbol))
		index->functions.items[index->functions.count++] = (struct mf_unnamed_function){
			.span = { symbol->st_value, symbol->st_value + symbol->st_size },
			.name = symbol->st_name,
			.table = (uint8_t)index->table_count,
			.local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
		};
}

static void add_tables(struct mf_function_index *index, const struct mf_image *image, bool is_in_debug)
{
	struct mf_symbol_table table = { 0 };
	while (index->table_count < MF_MAX_SYMBOL_TABLES && mf_next_symbol_table(image, &table) &&
	       mf_vec_reserve(&index->functions,
			      index->functions.count + table.symbols.header.sh_size / sizeof(GElf_Sym))) {
		mf_symbol_table_each(&table, add_function, index);
		index->tables[index->table_count].is_in_debug = is_in_debug;
		index->tables[index->table_count++].names_section = table.symbols.header.sh_link;
	}
}

static const struct mf_image *debug_of(const struct mf_function_index *index, struct mf_symbol_sources sources)
{
	return sources.debug->elf ? sources.debug : &index->embedded_debug;
}

// An index that lacks something for want of memory is not kept, since another handle would take it for complete.
static bool build(struct mf_function_index *index, struct mf_symbol_sources sources)
{
	if (index->is_built)
		return true;
	uint64_t failures = mf_allocation_failures();
	GElf_Shdr header;
	if (!sources.debug->elf && !mf_image_section(sources.image, ".symtab", &header))
		mf_open_embedded_debug_file(sources.image, &index->embedded_debug);
	add_tables(index, sources.image, false);
	add_tables(index, debug_of(index, sources), true);
	if (mf_allocation_failures() != failures) {
		mf_function_index_clear(index);
		return false;
	}
	mf_span_sort(&index->functions);
	return index->is_built = true;
}

static struct mf_section names_of(const struct mf_function_index *index, struct mf_symbol_sources sources, size_t table)
{
	struct mf_section names;
	mf_section_open(&names, index->tables[table].is_in_debug ? debug_of(index, sources) : sources.image,
			index->tables[table].names_section);
	return names;
}

static void free_named(void *value)
{
	struct mf_symbol *symbol = value;
	free((void *)symbol->name);
	free(symbol);
}

// The best of the functions from `first` to `end`, which start at one address. It has no name if none of them has.
static const struct mf_symbol *name_best(struct mf_function_index *index, struct mf_symbol_sources sources,
					 const struct mf_unnamed_function *first, const struct mf_unnamed_function *end)
{
	struct mf_symbol *best = mf_map_get(&index->named, first->span.start);
	if (best || !(best = mf_calloc(1, sizeof *best)))
		return best;
	uint64_t failures = mf_allocation_failures();
	for (const struct mf_unnamed_function *function = first; function < end; function++) {
		struct mf_section names = names_of(index, sources, function->table);
		struct mf_symbol symbol = { function->span, mf_section_string(&names, function->name),
					    function->local };
		bool is_better = symbol.name && symbol.name[0] && (!best->name || mf_symbol_is_better(&symbol, best));
		free((void *)(is_better ? best->name : symbol.name));
		if (is_better)
			*best = symbol;
	}
	if (mf_allocation_failures() == failures && mf_map_put(&index->named, first->span.start, best))
		return best;
	free_named(best);
	return NULL;
}

const struct mf_symbol *mf_function_index_find(struct mf_function_index *index, struct mf_symbol_sources sources,
					       uint64_t address)
{
	if (!build(index, sources) || !index->functions.count)
		return NULL;
	const struct mf_unnamed_function *all = index->functions.items;
	const struct mf_unnamed_function *end = all + mf_span_rank(all, index->functions.count, sizeof *all, address);
	for (size_t back = 0; back < MF_MAX_NESTED_SPANS && end > all; back++) {
		const struct mf_unnamed_function *first = end;
		bool may_hold = false;
		while (first > all && first[-1].span.start == end[-1].span.start)
			may_hold |= address < (--first)->span.end;
		const struct mf_symbol *symbol = may_hold ? name_best(index, sources, first, end) : NULL;
		if (symbol && address < symbol->span.end)
			return symbol;
		end = first;
	}
	return NULL;
}

const struct mf_symbols *mf_function_index_list(struct mf_function_index *index, struct mf_symbol_sources sources)
{
	if (index->has_list)
		return &index->list;
	if (!build(index, sources) || !mf_vec_reserve(&index->list.list, index->functions.count))
		return NULL;
	uint64_t failures = mf_allocation_failures();
	uint64_t sizes[MF_MAX_SYMBOL_TABLES] = { 0 };
	for (size_t i = 0; i < index->table_count; i++) {
		struct mf_section names = names_of(index, sources, i);
		free(index->tables[i].names);
		index->tables[i].names = mf_section_copy(&names);
		sizes[i] = names.header.sh_size;
	}
	if (mf_allocation_failures() != failures)
		return NULL;
	MF_EACH(function, &index->functions) {
		const char *names = index->tables[function->table].names;
		if (function->name < sizes[function->table] && names[function->name])
			index->list.list.items[index->list.list.count++] =
				(struct mf_symbol){ function->span, names + function->name, function->local };
	}
	mf_symbols_finish(&index->list);
	index->has_list = true;
	return &index->list;
}

void mf_function_index_clear(struct mf_function_index *index)
{
	mf_vec_free(&index->functions);
	mf_map_free(&index->named, free_named);
	MF_EACH_IN(table, index->tables)
		free(table->names);
	mf_vec_free(&index->list.list);
	mf_image_close(&index->embedded_debug);
	*index = (struct mf_function_index){ 0 };
}
