// symbol_search.h: finds defined symbols by name. Local symbols have no hash table, so the names are searched as they
// stream past, and none is kept.
#pragma once

#include "base/vec.h"
#include "elf/shares.h"

struct mf_sought_name {
	char *name;
	MF_VEC(GElf_Sym) symbols; // in the order of the file
};

// The answers so far, for one file. Starts as zeros.
struct mf_symbol_search {
	MF_VEC(struct mf_sought_name) names;
};

extern const struct mf_share_kind mf_symbol_search_kind;

// Looks for all those of `names`, which ends in NULL, that have no answer yet, in one pass. Leaves them without an
// answer if memory runs out, or `*must_stop` becomes true. `must_stop` may be NULL.
void mf_symbol_search_run(struct mf_symbol_search *search, const struct mf_image *image, const char *const *names,
			  const _Atomic bool *must_stop);
// NULL if the name has no answer. Valid until the next run; its symbols until the search is freed.
const struct mf_sought_name *mf_symbol_search_answer(const struct mf_symbol_search *search, const char *name);
