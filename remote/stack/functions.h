// functions.h: the libraries and functions that a stack is in, told apart without symbols.
#pragma once

#include "stack/stack.h"

// A function of a library. The C library, the C++ runtime and the interpreter are no libraries in this sense.
struct mf_function {
	const struct mf_file *file; // NULL for none
	uint64_t start;
};

struct mf_functions {
	MF_VEC(struct mf_function) list; // innermost first
};

static inline const struct mf_site_record *mf_site_at(const struct mf_sites *sites, const struct mf_stack *stack,
						      size_t index)
{
	return sites->all.items[stack->result.sites[index]];
}

static inline bool mf_is_same_function(struct mf_function a, struct mf_function b)
{
	return a.file == b.file && a.start == b.start;
}

// Of the innermost `depth` frames.
void mf_list_functions(const struct mf_sites *sites, const struct mf_stack *stack, size_t depth,
		       struct mf_functions *ret);
// For a stack without Python frames. Gives `if_hidden` if a gap hides the stack's root.
struct mf_function mf_pool_of(const struct mf_sites *sites, const struct mf_stack *stack, struct mf_function if_hidden);
// False for a thread that waits for the GIL or a Python lock, whatever library is further out.
bool mf_library_is_innermost(const struct mf_sites *sites, const struct mf_stack *stack);

// Appends those of `earlier` that `seen` lacks.
void mf_add_missing_functions(struct mf_functions *seen, const struct mf_functions *earlier);
bool mf_has_library(const struct mf_function *first, const struct mf_function *end, const struct mf_file *file);
