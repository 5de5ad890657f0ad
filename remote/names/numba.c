// numba mangles a function's module and qualified name as C++, with _3c and _3e for < and >.
#include "names/numba.h"

#include "names/draft.h"

static const char *const wrapper_prefixes[] = { "cpython::", "cfunc.", "__gufunc__.", "__ufunc__." };

// Functions that numba writes itself. Their names go on with an address or a hash.
static const struct made_function {
	const char *prefix, *name;
} made_functions[] = {
	{ "__numba_parfor_gufunc_", "<parallel loop>" },
	{ "__numba_array_expr_", "<array expression>" },
	{ "__numba_stencil_", "<stencil>" },
};

// What shares a parallel function's work among threads is named .kernel.ADDRESS_ and then that function.
static const char *skip_wrapper_prefixes(const char *name)
{
	const char *address = mf_after(name, ".kernel.");
	if (address)
		name = mf_after(address + strspn(address, MF_DIGITS), "_") ?: name;
	MF_EACH_IN(prefix, wrapper_prefixes)
		name = mf_after(name, *prefix) ?: name;
	return name;
}

static void add_part(struct mf_draft *draft, const char *part, size_t length)
{
	size_t escape = strlen("_3c");
	bool is_bracketed =
		length > 2 * escape && mf_starts_with(part, "_3c") && mf_starts_with(part + length - escape, "_3e");
	if (!is_bracketed) {
		mf_draft_add_bytes(draft, part, length);
		return;
	}
	mf_draft_add(draft, "<");
	mf_draft_add_bytes(draft, part + escape, length - 2 * escape);
	mf_draft_add(draft, ">");
}

static const char *name_as_python(struct mf_pool *pool, const char *name)
{
	MF_EACH_IN(made, made_functions)
		if (strstr(name, made->prefix))
			return mf_pool_string(pool, made->name);
	if (!strstr(name, "::"))
		return NULL;
	struct mf_draft draft = { 0 };
	for (const char *part = mf_after(name, "__main__::") ?: mf_after(name, "_3cdynamic_3e::") ?: name; part;) {
		const char *end = part;
		while (mf_is_word_character(*end))
			end++;
		add_part(&draft, part, (size_t)(end - part));
		part = mf_after(end, "::");
		if (part)
			mf_draft_add(&draft, ".");
		else
			draft.has_failed |= *end != '\0'; // it is another JIT's
	}
	return mf_draft_finish(&draft, pool);
}

struct mf_better_name mf_numba_name(struct mf_pool *pool, const char *function)
{
	const char *wrapped = skip_wrapper_prefixes(function);
	const char *name = name_as_python(pool, wrapped);
	return (struct mf_better_name){ .function = name,
					.wrapping = name && wrapped != function ? MF_WRAPS : MF_WRAPS_NOTHING };
}

bool mf_is_numba_dispatch(const char *function)
{
	static const char *const dispatch[] = { "Dispatcher_call", "call_cfunc", "dufunc_call", NULL };
	return mf_matches_any(function, dispatch);
}
