// function_index.h: the functions of a file and of its debug file, by address. It gives what symbols.h would, but
// reads a name only when its function is asked for.
#pragma once

#include "base/map.h"
#include "elf/symbols.h"

// Each use of one index must be with images of the same two files. `debug` may be closed.
struct mf_symbol_sources {
	const struct mf_image *image, *debug;
};

#define MF_MAX_SYMBOL_TABLES 4 // a .dynsym and a .symtab in each file

struct mf_unnamed_function {
	struct mf_span span;
	uint32_t name; // an offset
	uint8_t table;
	bool local;
};

// Starts as zeros. What it gives lasts until it is cleared, and never changes.
struct mf_function_index {
	bool is_built, has_list;
	MF_VEC(struct mf_unnamed_function) functions; // by address, with every name of an address
	struct mf_map named;			      // by start
	struct {
		bool is_in_debug;
		size_t names_section;
		char *names; // all of them, for `list`
	} tables[MF_MAX_SYMBOL_TABLES];
	size_t table_count;
	struct mf_symbols list;
	struct mf_image embedded_debug; // stands in for a debug file
};

const struct mf_symbol *mf_function_index_find(struct mf_function_index *index, struct mf_symbol_sources sources,
					       uint64_t address);
// Reads every name. NULL when memory runs out.
const struct mf_symbols *mf_function_index_list(struct mf_function_index *index, struct mf_symbol_sources sources);
void mf_function_index_clear(struct mf_function_index *index);
