#include "elf/symbols.h"

#include "base/util.h"

static bool add_function(const GElf_Sym *symbol, const char *name, void *arg)
{
	struct mf_symbols *symbols = arg;
	int type = GELF_ST_TYPE(symbol->st_info);
	if (!symbol->st_size || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
		return true;
	struct mf_symbol function = {
		.span = { symbol->st_value, symbol->st_value + symbol->st_size },
		.name = name,
		.local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
	};
	return mf_vec_push(&symbols->list, function);
}

void mf_symbols_add(struct mf_symbols *symbols, const struct mf_image *image)
{
	mf_image_each_symbol(image, add_function, symbols);
}

// Of several names for one address, the one that programs use comes first: read, not __GI___libc_read.
static int compare_symbols(const void *left, const void *right)
{
	const struct mf_symbol *a = left;
	const struct mf_symbol *b = right;
	if (a->span.start != b->span.start)
		return mf_span_compare(a, b);
	if (a->local != b->local)
		return MF_COMPARE(a->local, b->local);
	int order = MF_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = MF_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return order ? order : strcmp(a->name, b->name);
}

void mf_symbols_finish(struct mf_symbols *symbols)
{
	mf_vec_sort(&symbols->list, compare_symbols);
	size_t kept = 0;
	MF_EACH(symbol, &symbols->list)
		if (!kept || symbol->span.start != symbols->list.items[kept - 1].span.start)
			symbols->list.items[kept++] = *symbol;
	symbols->list.count = kept;
}
