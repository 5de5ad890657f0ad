// symbols.h: the functions that symbol tables describe, by address.
#pragma once

#include "base/span.h"
#include "elf/image.h"

struct mf_symbol {
	struct mf_span span;
	const char *name; // as in the table; lives as long as its image, or its index
	bool local;
};

struct mf_symbols {
	MF_VEC(struct mf_symbol) list; // by address, one name for each address
};

// A symbol with no size is none, since it covers no address.
bool mf_is_function_symbol(const GElf_Sym *symbol);
// Of several names for one address, the best is the one that programmers use: read, not __GI___libc_read.
bool mf_symbol_is_better(const struct mf_symbol *symbol, const struct mf_symbol *other);

// Add each image, then finish.
void mf_symbols_add(struct mf_symbols *symbols, const struct mf_image *image);
void mf_symbols_finish(struct mf_symbols *symbols);
