#include "elf/demangle.h"

#include "base/util.h"
#include "base/vec.h"

#include <ctype.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#include <libiberty/demangle.h>

// A short name can stand for gigabytes, by referring to its own parts or by giving a count.
#define MAX_DEMANGLED_SIZE (64 * MF_KIB)
#define MAX_LIFETIME_DIGITS 3 // in base 62

struct output {
	MF_VEC(char) text;
	jmp_buf give_up; // a callback has no other way to stop a demangler
};

static void append(const char *piece, size_t size, void *arg)
{
	struct output *output = arg;
	if (!size)
		return;
	if (size > MAX_DEMANGLED_SIZE - output->text.count || !mf_vec_reserve(&output->text, output->text.count + size))
		longjmp(output->give_up, 1);
	memcpy(output->text.items + output->text.count, piece, size);
	output->text.count += size;
}

// Other dots stay: they are part of Go's and Rust's names.
static void cut_suffixes(char *name)
{
	static const char *const clone_suffixes[] = {
		".cold",	".cold.*",     ".warm",	  ".warm.*",   ".org.[0-9]*",  ".part.*", ".isra.*",
		".constprop.*", ".lto_priv.*", ".llvm.*", ".__uniq.*", ".localalias*", NULL,
	};
	name[strcspn(name, "@")] = '\0';
	for (char *dot = name; *dot && (dot = strchr(dot + 1, '.'));)
		if (mf_matches_any(dot, clone_suffixes))
			*dot = '\0';
}

// Rust's "for<'a, ...>" is FG or DG, a count and an underscore. Even where libiberty prints nothing it loops that many
// times, and we get no callback in which to stop it. Gives the G of the next thing that looks like such a count.
static char *find_absurd_lifetime_count(char *from)
{
	for (char *binder = from; (binder = strchr(binder + 1, 'G'));) {
		const char *end = binder + 1;
		while (isalnum((unsigned char)*end))
			end++;
		if (strchr("FD", binder[-1]) && *end == '_' && end - binder - 1 > MAX_LIFETIME_DIGITS)
			return binder;
	}
	return NULL;
}

// The callback forms never call exit, as libiberty's allocator does. Rust goes first, since its
// older scheme is valid C++ as well.
static bool run_demanglers(const char *name, struct output *output)
{
	if (setjmp(output->give_up))
		return false;
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append, output))
		return true;
	output->text.count = 0;
	return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, append, output);
}

// `stand_in` is a letter that starts neither a type nor a path, so that a real count makes the name invalid.
static bool demangle_without_counts(const char *name, char stand_in, struct output *output)
{
	char *copy = mf_strdup(name);
	for (char *binder = copy; binder && (binder = find_absurd_lifetime_count(binder));)
		*binder = stand_in;
	bool is_valid = copy && run_demanglers(copy, output);
	free(copy);
	return is_valid;
}

// A crate's hash, or a word such as BUDGET, can look like a count too, and only the demangler can tell. It gets each
// such G as one other letter and then as a second, and where its two texts differ they had a G.
static bool demangle_despite_counts(const char *name, struct output *output)
{
	enum { FIRST_STAND_IN = 'H', SECOND_STAND_IN = 'J' };
	struct output second = { 0 };
	bool is_valid = demangle_without_counts(name, FIRST_STAND_IN, output) &&
			demangle_without_counts(name, SECOND_STAND_IN, &second) &&
			second.text.count == output->text.count;
	for (size_t i = 0; is_valid && i < second.text.count; i++) {
		if (output->text.items[i] == FIRST_STAND_IN && second.text.items[i] == SECOND_STAND_IN)
			output->text.items[i] = 'G';
		else
			is_valid = output->text.items[i] == second.text.items[i];
	}
	mf_vec_free(&second.text);
	return is_valid;
}

static bool demangle(char *name, struct output *output)
{
	return mf_starts_with(name, "_R") && find_absurd_lifetime_count(name) ? demangle_despite_counts(name, output) :
										run_demanglers(name, output);
}

const char *mf_demangle(struct mf_pool *pool, const char *symbol)
{
	char *name = mf_strdup(symbol);
	if (!name)
		return NULL;
	cut_suffixes(name);
	struct output output = { 0 };
	const char *result = demangle(name, &output) && output.text.count ?
				     mf_pool_bytes(pool, output.text.items, output.text.count) :
				     mf_pool_string(pool, name);
	mf_vec_free(&output.text);
	free(name);
	return result;
}
