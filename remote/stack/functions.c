#include "stack/functions.h"

#define MAX_FUNCTIONS 256 // of one stack, whose functions are each compared with all of another's

// Every C++ library's threads start and wait in these.
static const char *const language_runtimes[] = { "libstdc++[.-]*", "libc++[.-]*", "libc++abi[.-]*", "libgcc_s[.-]*",
						 NULL };

// Whether the frame could be in anybody's stack, and so says nothing of whose work this is.
static bool is_common(const struct mf_site_record *site)
{
	return site->role == MF_ROLE_SYSTEM || site->starts_threads || site->key.flags & MF_FRAME_KERNEL ||
	       (site->key.module && mf_matches_any(site->key.module->file->name, language_runtimes));
}

static bool is_in_library(const struct mf_site_record *site)
{
	return site->key.module && site->role == MF_ROLE_FOREIGN && !is_common(site);
}

// By the unwind table, which is loaded already. Symbols may be lacking, or large. All of a file's
// code that the table leaves out, which is mostly a few kernels in assembly, counts as one function.
static struct mf_function function_of(const struct mf_site_record *site)
{
	struct mf_file *file = site->key.module->file;
	uint64_t address = mf_site_lookup_address(&site->key);
	const struct mf_fde *fde = mf_file_find_fde(file, address, NULL);
	return (struct mf_function){ file, fde ? fde->span.start : 0 };
}

void mf_list_functions(const struct mf_sites *sites, const struct mf_stack *stack, size_t depth,
		       struct mf_functions *ret)
{
	ret->list.count = 0;
	for (size_t i = 0; i < depth && ret->list.count < MAX_FUNCTIONS; i++)
		if (is_in_library(mf_site_at(sites, stack, i)) &&
		    !mf_vec_push(&ret->list, function_of(mf_site_at(sites, stack, i))))
			return;
}

static bool has_function(const struct mf_functions *functions, struct mf_function wanted)
{
	MF_EACH(function, &functions->list)
		if (mf_is_same_function(*function, wanted))
			return true;
	return false;
}

void mf_add_missing_functions(struct mf_functions *seen, const struct mf_functions *earlier)
{
	MF_EACH(function, &earlier->list)
		if (seen->list.count < MAX_FUNCTIONS && !has_function(seen, *function) &&
		    !mf_vec_push(&seen->list, *function))
			return;
}

bool mf_has_library(const struct mf_function *first, const struct mf_function *end, const struct mf_file *file)
{
	while (first < end && first->file != file)
		first++;
	return first < end;
}

bool mf_library_is_innermost(const struct mf_sites *sites, const struct mf_stack *stack)
{
	for (size_t i = 0; i < stack->result.depth; i++)
		if (!is_common(mf_site_at(sites, stack, i)))
			return is_in_library(mf_site_at(sites, stack, i));
	return false;
}

struct mf_function mf_pool_of(const struct mf_sites *sites, const struct mf_stack *stack, struct mf_function if_hidden)
{
	for (size_t i = stack->result.depth; i-- > 0;) {
		const struct mf_site_record *site = mf_site_at(sites, stack, i);
		if (site->key.kind == MF_FRAME_GAP)
			return if_hidden;
		if (!is_common(site))
			return is_in_library(site) ? function_of(site) : (struct mf_function){ 0 };
	}
	return (struct mf_function){ 0 };
}
