// A function's C name is a prefix for its kind, its scopes, perhaps a serial number, and its own name. A scope is a
// package, a module, a class or an outer function, written as its length, its name and an underscore:
//
//     __pyx_pf_ 3pkg_ 4work_ 6Engine_ 2 spin
#include "names/cython.h"

#include "names/draft.h"

#define MAX_C_NAME 1024
#define MAX_SCOPES 32

#define DEF_WRAPPER "__pyx_pw_" // unpacks the arguments of a def function
#define DEF_BODY "__pyx_pf_"
#define CDEF_BODY "__pyx_f_" // cpdef has all three
#define GENERATOR_BODY "__pyx_gb_"
#define LAMBDA_BODY "__pyx_lambda_funcdef_"
#define UNKNOWN_GENERATOR "<generator>"

struct scope {
	const char *name;
	size_t length;
};

struct c_name {
	const char *start; // of the scopes
	struct scope scopes[MAX_SCOPES];
	size_t count;
	size_t module_count; // how many of the scopes name the file's own module; 0 if they do not
};

// Cython's helpers each do an operation for a line of the source, mostly by calling the interpreter or a slot. Only
// those that raise tell more than that line does. An operator's slot has no one name: nb_add may call __radd__.
static const char *const helpers[] = {
	"__Pyx_*", "__pyx_FusedFunction_call*", "__pyx_specialmethod_*", "__pyx_tp_vectorcall_*", "__pyx_nb_*", NULL,
};
static const char *const raising_helpers[] = { "__Pyx_AddTraceback", "__Pyx_Raise*", "__Pyx_WriteUnraisable", NULL };

// The functions in a type's slots, which call the special methods. Their names end in the type's, with no length.
static const struct slot {
	const char *prefix, *method;
} slots[] = {
	{ "__pyx_tp_new__initialisation_", "__new__" },
	{ "__pyx_tp_new_vectorcall_", "__new__" },
	{ "__pyx_tp_new_", "__new__" },
	{ "__pyx_tp_init_", "__init__" },
	{ "__pyx_tp_dealloc_", "__dealloc__" },
	{ "__pyx_tp_finalize_", "__del__" },
	{ "__pyx_tp_richcompare_", "__richcmp__" },
	{ "__pyx_tp_getattro_", "__getattr__" },
	{ "__pyx_tp_setattro_", "__setattr__" },
	{ "__pyx_tp_descr_get_", "__get__" },
	{ "__pyx_tp_descr_set_", "__set__" },
	{ "__pyx_tp_traverse_", "tp_traverse" },
	{ "__pyx_tp_clear_", "tp_clear" },
	{ "__pyx_getprop_", "__get__" },
	{ "__pyx_setprop_", "__set__" },
	{ "__pyx_sq_item_", "__getitem__" },
	{ "__pyx_mp_subscript_", "__getitem__" },
	{ "__pyx_sq_ass_item_", "__setitem__" },
	{ "__pyx_mp_ass_subscript_", "__setitem__" },
};

// Each specialization of a fused function has a tag, such as __pyx_fuse_1_0.
static const char *skip_fused_tag(const char *text)
{
	const char *at = mf_after(text, "__pyx_fuse");
	if (!at || at[0] != '_' || !mf_is_digit(at[1]))
		return text;
	while (at[0] == '_' && mf_is_digit(at[1]))
		at += 1 + strspn(at + 1, MF_DIGITS);
	return at;
}

static bool scope_is(struct scope scope, const char *name, size_t length)
{
	return scope.length == length && memcmp(scope.name, name, length) == 0;
}

// How many of the first `count` scopes are the last parts of `path`, which ends at `end`.
static size_t parts_in_common(const struct c_name *name, size_t count, const char *path, const char *end)
{
	size_t common = 0;
	while (common < count && end > path) {
		const char *slash = memrchr(path, '/', (size_t)(end - path));
		const char *part = slash ? slash + 1 : path;
		if (!scope_is(name->scopes[count - 1 - common], part, (size_t)(end - part)))
			break;
		common++;
		end = slash ?: path;
	}
	return common;
}

// Nothing in the name tells a module from a class, but the module's file is named after it.
static size_t count_module_scopes(const struct c_name *name, const char *path)
{
	const char *file = basename(path);
	const char *end = file > path && mf_starts_with(file, "__init__.") ? file - 1 : file + strcspn(file, ".");
	size_t best = 0;
	size_t best_common = 0;
	for (size_t count = 1; count <= name->count; count++) {
		size_t common = parts_in_common(name, count, path, end);
		if (common > best_common) {
			best = count;
			best_common = common;
		}
	}
	return best;
}

// Takes all that looks like a scope. A fused tag starts the function's own name, so a number before one is no length.
static bool read_scopes(const char *text, const struct mf_name_facts *facts, struct c_name *ret)
{
	*ret = (struct c_name){ .start = text };
	while (ret->count < MAX_SCOPES && mf_is_digit(*text)) {
		char *name;
		size_t length = strtoul(text, &name, 10);
		if (!length || length >= strlen(name) || name[length] != '_' || !name[length + 1] ||
		    skip_fused_tag(name) != name)
			break;
		ret->scopes[ret->count++] = (struct scope){ name, length };
		text = name + length + 1;
	}
	ret->module_count = count_module_scopes(ret, facts->path);
	return ret->count;
}

static const char *after_scopes(const struct c_name *name)
{
	const struct scope *last = &name->scopes[name->count - 1];
	return last->name + last->length + 1;
}

static const char *own_name(const struct c_name *name)
{
	const char *own = after_scopes(name);
	own = skip_fused_tag(own + strspn(own, MF_DIGITS));
	// Only the wrapper of a private method has Python's _Class before the __name.
	struct scope class = name->scopes[name->count - 1];
	bool has_class = own[0] == '_' && strncmp(own + 1, class.name, class.length) == 0 &&
			 mf_starts_with(own + 1 + class.length, "__");
	return has_class ? own + 1 + class.length : own;
}

static void add_scopes(struct mf_draft *draft, const struct c_name *name, size_t first)
{
	for (size_t i = first; i < name->count; i++) {
		mf_draft_add_bytes(draft, name->scopes[i].name, name->scopes[i].length);
		mf_draft_add(draft, ".");
	}
}

static const char *qualify(struct mf_pool *pool, const struct c_name *name, const char *own)
{
	struct mf_draft draft = { 0 };
	add_scopes(&draft, name, name->module_count);
	mf_draft_add(&draft, own);
	return mf_draft_finish(&draft, pool);
}

// A function that can raise has its full name among the constants, for tracebacks.
static bool is_in_tracebacks(const struct c_name *name, const struct mf_name_facts *facts)
{
	struct mf_draft draft = { 0 };
	add_scopes(&draft, name, 0);
	mf_draft_add_bytes(&draft, own_name(name), strlen(own_name(name)) + 1);
	bool is_there = !draft.has_failed && facts->constants &&
			memmem(facts->constants, facts->constants_size, draft.text.items, draft.text.count);
	mf_vec_free(&draft.text);
	return is_there;
}

// For want of a fact, Python's habits decide whether the last scope is a class or a property.
static bool looks_like_method(const struct c_name *name)
{
	const char *scope = name->scopes[name->count - 1].name;
	char first = scope[strspn(scope, "_")];
	return (first >= 'A' && first <= 'Z') || mf_starts_with(own_name(name), "__");
}

// The C name in a symbol or a function's name, which may be mangled as C++, and have a suffix such as ._omp_fn.0.
static bool copy_c_name(const char *symbol, char ret[MAX_C_NAME])
{
	char *start = (char *)(mf_after(symbol, "_ZL") ?: mf_after(symbol, "_Z"));
	size_t length = start ? strtoul(start, &start, 10) : strcspn(symbol, ".");
	const char *name = start ?: symbol;
	if (length >= MAX_C_NAME || strnlen(name, length) < length)
		return false;
	memcpy(ret, name, length);
	ret[length] = '\0';
	return true;
}

// What follows the scopes, if `symbol` is of that kind, and starts with the same scopes as `name`.
static const char *in_same_scopes(const char *symbol, const char *kind, const struct c_name *name,
				  char buffer[MAX_C_NAME])
{
	const char *scopes = copy_c_name(symbol, buffer) ? mf_after(skip_fused_tag(buffer), kind) : NULL;
	size_t length = (size_t)(after_scopes(name) - name->start);
	return scopes && strncmp(scopes, name->start, length) == 0 ? scopes + length : NULL;
}

static bool has_symbol(const struct c_name *name, const char *kind, const struct mf_name_facts *facts)
{
	char buffer[MAX_C_NAME] = "";
	const char *own = own_name(name);
	MF_EACH(symbol, &facts->symbols->list) {
		const char *rest = in_same_scopes(symbol->name, kind, name, buffer);
		if (rest && strcmp(skip_fused_tag(rest + strspn(rest, MF_DIGITS)), own) == 0)
			return true;
	}
	return false;
}

static bool is_lambda(const char *own)
{
	static const char *const lambdas[] = { LAMBDA_BODY "*", "lambda", "lambda[0-9]*", NULL };
	return mf_matches_any(own, lambdas);
}

// A serial number looks like a length: 4make_list is make_list, or else list inside make. The first function of a scope
// has no number, but a wrapper always has one, unless it is a lambda's.
static bool read_def(const char *text, bool is_wrapper, const struct mf_name_facts *facts, struct c_name *ret)
{
	if (!read_scopes(text, facts, ret))
		return false;
	size_t least = MF_MAX(ret->module_count, 1);
	bool is_first_lambda = is_wrapper && is_lambda(after_scopes(ret));
	if (is_wrapper && !is_first_lambda && !mf_is_digit(*after_scopes(ret)) && ret->count > least)
		ret->count--;
	if (!is_wrapper && !mf_is_digit(*after_scopes(ret)) && has_symbol(ret, DEF_WRAPPER, facts))
		return true;
	for (struct c_name reading = *ret; ret->count > least && reading.count >= least; reading.count--) {
		if (is_in_tracebacks(&reading, facts)) {
			*ret = reading;
			return true;
		}
	}
	if (ret->count > least && !is_first_lambda && !mf_is_digit(*after_scopes(ret)) && !looks_like_method(ret))
		ret->count--;
	return true;
}

static struct mf_better_name name_def(struct mf_pool *pool, const char *text, bool is_wrapper,
				      const struct mf_name_facts *facts)
{
	struct c_name name;
	if (!read_def(text, is_wrapper, facts, &name))
		return (struct mf_better_name){ 0 };
	// Cython 3 names a fused cpdef function after the C name of its body.
	const char *body = mf_after(own_name(&name), CDEF_BODY);
	if (body && !read_scopes(body, facts, &name))
		return (struct mf_better_name){ 0 };
	bool has_body = has_symbol(&name, CDEF_BODY, facts) || (is_wrapper && has_symbol(&name, DEF_BODY, facts));
	if (is_wrapper && !has_body && is_lambda(own_name(&name)))
		return (struct mf_better_name){ .function = mf_pool_string(pool, "<lambda>"), .wrapping = MF_WRAPS };
	return (struct mf_better_name){ .function = qualify(pool, &name, own_name(&name)),
					.wrapping = has_body ? MF_WRAPS : MF_WRAPS_INLINED };
}

// The body is only called "generator", but its serial number is the next after that of its function's wrapper.
static const char *name_generator(struct mf_pool *pool, const char *text, const struct mf_name_facts *facts)
{
	struct c_name name;
	if (!read_scopes(text, facts, &name))
		return NULL;
	unsigned long serial = strtoul(after_scopes(&name), NULL, 10);
	char buffer[MAX_C_NAME] = "";
	const char *found = NULL;
	MF_EACH(symbol, &facts->symbols->list) {
		const char *rest = in_same_scopes(symbol->name, DEF_WRAPPER, &name, buffer);
		struct c_name wrapper;
		if (!rest || strtoul(rest, NULL, 10) + 1 != serial ||
		    !read_def(rest - (after_scopes(&name) - name.start), true, facts, &wrapper) ||
		    wrapper.count != name.count || is_lambda(own_name(&wrapper)))
			continue;
		const char *function = qualify(pool, &wrapper, own_name(&wrapper));
		if (!function || (found && strcmp(found, function) != 0))
			return qualify(pool, &name, UNKNOWN_GENERATOR);
		found = function;
	}
	return found ?: qualify(pool, &name, UNKNOWN_GENERATOR);
}

static struct mf_better_name name_slot(struct mf_pool *pool, const char *function, const struct mf_name_facts *facts)
{
	MF_EACH_IN(slot, slots) {
		const char *text = mf_after(function, slot->prefix);
		struct c_name name;
		if (!text || !read_scopes(text, facts, &name))
			continue;
		const char *type = qualify(pool, &name, after_scopes(&name));
		return (struct mf_better_name){ .function =
							type ? mf_pool_format(pool, "%s.%s", type, slot->method) : NULL,
						.wrapping = MF_WRAPS,
						.has_no_source = true };
	}
	return (struct mf_better_name){ 0 };
}

struct mf_better_name mf_cython_name(struct mf_pool *pool, const char *function, const struct mf_name_facts *facts)
{
	char buffer[MAX_C_NAME] = "";
	if (!copy_c_name(function, buffer))
		return (struct mf_better_name){ 0 };
	const char *c_name = skip_fused_tag(buffer);
	const char *text;
	struct c_name name;
	if ((text = mf_after(c_name, DEF_WRAPPER)))
		return name_def(pool, text, true, facts);
	if ((text = mf_after(c_name, DEF_BODY)))
		return name_def(pool, text, false, facts);
	if ((text = mf_after(c_name, CDEF_BODY)) && read_scopes(text, facts, &name))
		return (struct mf_better_name){ .function = qualify(pool, &name, skip_fused_tag(after_scopes(&name))) };
	if ((text = mf_after(c_name, GENERATOR_BODY)))
		return (struct mf_better_name){ .function = name_generator(pool, text, facts) };
	if (mf_starts_with(c_name, LAMBDA_BODY))
		return (struct mf_better_name){ .function = mf_pool_string(pool, "<lambda>") };
	if (mf_starts_with(c_name, "__pyx_pymod_exec_"))
		return (struct mf_better_name){ .function = mf_pool_string(pool, "<module>") };
	if (mf_matches_any(c_name, helpers) && !mf_matches_any(c_name, raising_helpers))
		return (struct mf_better_name){ .wrapping = MF_WRAPS };
	return name_slot(pool, c_name, facts);
}
