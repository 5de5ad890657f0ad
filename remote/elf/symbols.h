// symbols.h: the functions that symbol tables describe, by address.
#pragma once

#include "base/span.h"
#include "elf/image.h"

struct mf_symbol {
	struct mf_span span;
	const char *name; // as in the table; lives as long as its image
	bool local;
};

struct mf_symbols {
	MF_VEC(struct mf_symbol) list; // by address, one name for each address
};

// Add each image, then finish. A symbol with no size is left out, since it covers no address.
void mf_symbols_add(struct mf_symbols *symbols, const struct mf_image *image);
void mf_symbols_finish(struct mf_symbols *symbols);
