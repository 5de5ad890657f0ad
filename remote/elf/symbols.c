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

// Of several names for one address, the name that programmers use comes first: read, not __GI___libc_read.
static int compare_names(const struct mf_symbol *a, const struct mf_symbol *b)
{
	if (a->local != b->local)
		return MF_COMPARE(a->local, b->local);
	int order = MF_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = MF_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return order ? order : strcmp(a->name, b->name);
}

void mf_symbols_finish(struct mf_symbols *symbols)
{
	mf_span_sort(&symbols->list);
	size_t kept = 0;
	MF_EACH(symbol, &symbols->list) {
		if (!kept || symbol->span.start != symbols->list.items[kept - 1].span.start)
			symbols->list.items[kept++] = *symbol;
		else if (compare_names(symbol, &symbols->list.items[kept - 1]) < 0)
			symbols->list.items[kept - 1] = *symbol;
	}
	symbols->list.count = kept;
}
