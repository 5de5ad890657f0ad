#include "names/fortran.h"

#define IN_MODULE "_MOD_" // no Fortran name has it, since gfortran writes them in lower case
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz_" MF_DIGITS

static const char *const f2py_wrappers[] = { "f2py_rout_*", "f2pywrap*", "fortran_call", NULL };
static const char *const sources[] = { "*.[fF]", "*.[fF][0-9][0-9]", "*.for", "*.FOR", NULL };

// A procedure of a module is __module_MOD_name, and a submodule's __module.submodule_MOD_name. A dot after the name
// starts a suffix, such as that of an OpenMP region.
static const char *name_in_module(struct mf_pool *pool, const char *function)
{
	const char *module = mf_after(function, "__");
	const char *end = module ? strstr(module, IN_MODULE) : NULL;
	if (!end || end == module || module + strspn(module, NAME_CHARACTERS ".") != end + 1)
		return NULL;
	const char *name = end + strlen(IN_MODULE);
	return mf_pool_format(pool, "%.*s::%.*s", (int)(end - module), module, (int)strcspn(name, "."), name);
}

// Any other procedure has an underscore after its name, or a dot and a number if it is inside another. So may a C
// function, and only the source's name tells them apart.
static const char *name_outside_modules(struct mf_pool *pool, const char *function, const char *file)
{
	size_t length = strcspn(function, ".");
	if (!file || length < 2 || strspn(function, NAME_CHARACTERS) != length ||
	    (function[length - 1] != '_' && !function[length]) || !mf_matches_any(file, sources))
		return NULL;
	return mf_pool_bytes(pool, function, length - (function[length - 1] == '_'));
}

struct mf_better_name mf_fortran_name(struct mf_pool *pool, const char *function, const char *file)
{
	if (function[0] == 'f' && mf_matches_any(function, f2py_wrappers))
		return (struct mf_better_name){ .wrapping = MF_WRAPS };
	return (struct mf_better_name){ .function = name_in_module(pool, function) ?:
							    name_outside_modules(pool, function, file) };
}
