#include "elf/symbols.h"

#include "base/util.h"

bool mf_is_function_symbol(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	return symbol->st_size && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

static bool add_function(const GElf_Sym *symbol, const char *name, void *arg)
{
	struct mf_symbols *symbols = arg;
	if (!mf_is_function_symbol(symbol))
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

static int compare_names(const struct mf_symbol *a, const struct mf_symbol *b)
{
	if (a->local != b->local)
		return MF_COMPARE(a->local, b->local);
	int order = MF_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = MF_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return order ? order : strcmp(a->name, b->name);
}

bool mf_symbol_is_better(const struct mf_symbol *symbol, const struct mf_symbol *other)
{
	return compare_names(symbol, other) < 0;
}

void mf_symbols_finish(struct mf_symbols *symbols)
{
	mf_span_sort(&symbols->list);
	size_t kept = 0;
	MF_EACH(symbol, &symbols->list) {
		if (!kept || symbol->span.start != symbols->list.items[kept - 1].span.start)
			symbols->list.items[kept++] = *symbol;
		else if (mf_symbol_is_better(symbol, &symbols->list.items[kept - 1]))
			symbols->list.items[kept - 1] = *symbol;
	}
	symbols->list.count = kept;
}
