#include "control/native_entries.h"

#include "control/authorship.h"
#include "elf/modules.h"

// How Python may get to a function, with the surest way first.
enum reach { REACH_BY_TABLE, REACH_BY_EXPORT, REACH_OTHERWISE, REACHES };

struct entry {
	uint64_t address; // the file's own
	enum reach reach;
};
typedef MF_VEC(struct entry) entry_list;

// What is kept of a module.
struct listing {
	const struct mf_module *module;
	bool is_installed;
	size_t count;
	struct entry items[]; // by reach
};

static bool is_users_module(struct mf_program *program, struct mf_module *module)
{
	const char *path = module->file->path;
	enum mf_module_origin origin = mf_runtimes_origin(&program->runtimes, module);
	return origin != MF_ORIGIN_RUNTIME && !mf_is_support_library(path) &&
	       (origin == MF_ORIGIN_PACKAGE || !mf_is_systems_file(program->target, path)) && mf_module_load(module);
}

// An executable may have a runtime linked into it.
static bool is_foreign_to_runtimes(struct mf_program *program, struct mf_module *module, uint64_t pc)
{
	return mf_runtimes_describe(&program->runtimes, module, pc).role == MF_ROLE_FOREIGN;
}

bool mf_is_users_code(struct mf_program *program, uint64_t pc)
{
	struct mf_module *module = mf_modules_find(&program->modules, pc);
	return module && is_users_module(program, module) && is_foreign_to_runtimes(program, module, pc);
}

enum mf_author mf_author_at(struct mf_program *program, uint64_t pc)
{
	if (!mf_is_users_code(program, pc))
		return MF_BY_OTHERS;
	struct mf_module *module = mf_modules_find(&program->modules, pc);
	struct mf_lines *lines = mf_file_local_lines(module->file);
	struct mf_source_place places[MF_MAX_INLINE_DEPTH];
	size_t count = lines ? mf_lines_find(lines, pc - module->bias, places) : 0;
	for (size_t i = 0; i < count; i++)
		if (mf_is_users_place(&places[i]))
			return MF_BY_USER;
	return count && places[0].file ? MF_BY_BINDING : MF_BY_UNKNOWN;
}

static enum reach reach_of(struct mf_program *program, struct mf_module *module, uint64_t function)
{
	if (mf_runtimes_can_call(&program->runtimes, module, function + module->bias))
		return REACH_BY_TABLE;
	const struct mf_symbol *symbol = mf_file_find_function(module->file, function);
	return symbol && !symbol->local ? REACH_BY_EXPORT : REACH_OTHERWISE;
}

static void find_entries(struct mf_program *program, struct mf_module *module, entry_list *ret)
{
	struct mf_lines *lines = is_users_module(program, module) ? mf_file_local_lines(module->file) : NULL;
	if (!lines)
		return;
	mf_bodies bodies = { 0 };
	mf_list_bodies(lines, &mf_users_functions, &bodies);
	mf_vec_sort(&bodies, mf_compare_words);
	MF_EACH(body, &bodies) {
		uint64_t pc = body->address + module->bias;
		// Each unit that uses an inline function of C++ describes the one copy that the linker kept.
		bool is_repeat = body > bodies.items && body[-1].address == body->address;
		if (is_repeat || !mf_span_holds(module->mapping.span, pc) ||
		    !is_foreign_to_runtimes(program, module, pc))
			continue;
		struct entry entry = { body->address, reach_of(program, module, body->function) };
		if (!mf_vec_push(ret, entry))
			break;
	}
	mf_vec_free(&bodies);
}

// NULL when memory runs out.
static struct listing *listing_of(struct mf_program *program, struct mf_module *module)
{
	struct listing *listing = mf_map_get(&program->native_entries, (uintptr_t)module);
	if (listing)
		return listing;
	uint64_t failures = mf_allocation_failures();
	entry_list entries = { 0 };
	find_entries(program, module, &entries);
	listing = mf_calloc(1, sizeof *listing + entries.count * sizeof *entries.items);
	if (listing) {
		listing->module = module;
		listing->is_installed = mf_runtimes_origin(&program->runtimes, module) == MF_ORIGIN_PACKAGE;
		for (enum reach reach = 0; reach < REACHES; reach++)
			MF_EACH(entry, &entries)
				if (entry->reach == reach)
					listing->items[listing->count++] = *entry;
	}
	mf_vec_free(&entries);
	if (mf_allocation_failures() == failures && mf_map_put(&program->native_entries, (uintptr_t)module, listing))
		return listing;
	free(listing);
	return NULL;
}

// A run of a listing's entries that have one reach.
struct group {
	const struct listing *listing;
	const struct entry *items;
	size_t count;
};

// What is kept first at the limit. Among equals, a large module must not crowd out a small one.
static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left;
	const struct group *b = right;
	if (a->listing->is_installed != b->listing->is_installed)
		return MF_COMPARE(a->listing->is_installed, b->listing->is_installed);
	return MF_COMPARE(a->items->reach, b->items->reach) ?: MF_COMPARE(a->count, b->count);
}

size_t mf_list_native_entries(struct mf_program *program, size_t limit, mf_addresses *ret)
{
	ret->count = 0;
	// Which code is a runtime's cannot be told yet, and a wrong answer would be kept.
	if (!program->runtimes.python_count)
		return 0;
	MF_VEC(struct group) groups = { 0 };
	size_t total = 0;
	MF_EACH(mapped, &program->modules.mapped) {
		const struct listing *listing = listing_of(program, mapped->module);
		for (size_t start = 0, end = 0; listing && start < listing->count; start = end) {
			while (end < listing->count && listing->items[end].reach == listing->items[start].reach)
				end++;
			struct group group = { listing, &listing->items[start], end - start };
			if (mf_vec_push(&groups, group))
				total += group.count;
		}
	}
	mf_vec_sort(&groups, compare_groups);
	MF_EACH(group, &groups)
		MF_EACH(entry, group)
			if (ret->count == limit || !mf_vec_push(ret, entry->address + group->listing->module->bias))
				break;
	mf_vec_free(&groups);
	mf_vec_sort(ret, mf_compare_words);
	return total - ret->count;
}
