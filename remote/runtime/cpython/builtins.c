#include "runtime/cpython/builtins.h"

#include "elf/jumps.h"
#include "elf/static_data.h"
#include "runtime/cpython/definitions.h"
#include "runtime/cpython/objects.h"

#include <stdio.h>

#define NAME_SIZE 200
// A function that more entries point to is generic.
#define MAX_ENTRIES 256

struct entries {
	const struct mf_entry *items;
	size_t count;
};

static void *read_definitions(struct mf_file *file, void *arg)
{
	static const char *const api[] = { "Py*", "_Py*", NULL };
	const struct mf_python_file *source = arg;
	if (!source->is_interpreter && !mf_image_imports(&file->image, api))
		return NULL;
	struct mf_definitions *all = mf_find_definitions(file, source->version);
	mf_log(&file->notices->log, "%s: tables of %zu modules and types", file->path, all ? all->owner_count : 0);
	return all;
}

static struct entries entries_for(const struct mf_definitions *all, uint64_t function)
{
	size_t end = mf_span_rank(all->entries, all->entry_count, sizeof *all->entries, function);
	size_t start = mf_span_rank(all->entries, end, sizeof *all->entries, function - 1);
	return (struct entries){ all->entries + start, end - start };
}

// False unless the text is made of identifiers and dots. Some of CPython's types have a space or a hyphen too.
static bool read_name(const struct mf_file *file, uint64_t address, char ret[NAME_SIZE])
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_. -";
	size_t size = mf_image_read(&file->image, address, ret, NAME_SIZE);
	return memchr(ret, '\0', size) && *ret && !ret[strspn(ret, allowed)];
}

static bool derives_from(const struct mf_definitions *all, const struct mf_owner *type, const struct mf_owner *base)
{
	for (int depth = 0; type != base && depth < MF_MAX_BASES; depth++) {
		size_t rank = mf_span_rank(all->owners, all->owner_count, sizeof *all->owners, type->base);
		if (!rank || all->owners[rank - 1].place != type->base)
			return false;
		type = &all->owners[rank - 1];
	}
	return type == base;
}

// The one owner of the entries, or the one from which the others derive. MF_NO_OWNER if none has an owner.
static bool find_owner(const struct mf_definitions *all, struct entries entries, uint32_t *ret)
{
	*ret = MF_NO_OWNER;
	MF_EACH(entry, &entries)
		if (entry->owner != MF_NO_OWNER &&
		    (*ret == MF_NO_OWNER || derives_from(all, &all->owners[*ret], &all->owners[entry->owner])))
			*ret = entry->owner;
	MF_EACH(entry, &entries)
		if (entry->owner != MF_NO_OWNER && !derives_from(all, &all->owners[entry->owner], &all->owners[*ret]))
			return false;
	return true;
}

struct attribute {
	enum mf_entry_kind kind;
	char name[NAME_SIZE];
};

static bool read_attribute(const struct mf_file *file, const struct mf_entry *entry, struct attribute *ret)
{
	ret->kind = entry->kind;
	if (entry->kind != MF_ENTRY_SLOT)
		return read_name(file, entry->name, ret->name);
	snprintf(ret->name, NAME_SIZE, "%s", entry->slot_name);
	return true;
}

// Whether `other` is a second name for the method `plain`, as "acquire_lock" and "__enter__" are for "acquire". Any
// other two may differ in meaning: a linker folds identical functions, and a getter is told which attribute is wanted.
static bool is_alias(const struct attribute *other, const struct attribute *plain)
{
	return plain->kind == MF_ENTRY_METHOD && other->kind <= MF_ENTRY_METHOD && plain->name[0] != '_' &&
	       (mf_starts_with(other->name, "__") ||
		(mf_starts_with(other->name, plain->name) && other->name[strlen(plain->name)] == '_'));
}

// The name that the owner has for the function, if its other names are only aliases of that one.
static bool find_attribute(const struct mf_file *file, struct entries entries, uint32_t owner, struct attribute *ret)
{
	bool found = false;
	struct attribute each;
	MF_EACH(entry, &entries) {
		if (entry->owner != owner || entry->is_through_stub)
			continue;
		if (read_attribute(file, entry, &each) && (!found || is_alias(ret, &each))) {
			*ret = each;
			found = true;
		}
	}
	MF_EACH(entry, &entries)
		if (found && entry->owner == owner)
			found = read_attribute(file, entry, &each) &&
				(strcmp(each.name, ret->name) == 0 || is_alias(&each, ret));
	return found;
}

// Nobody writes the private module that a type comes from, as in "_thread.lock".
static const char *without_private_module(const char *type)
{
	const char *dot = strrchr(type, '.');
	return dot && dot[1] && type[0] == '_' ? dot + 1 : type;
}

static void name_function(const struct mf_definitions *all, const struct mf_file *file, struct mf_pool *strings,
			  struct mf_builtin *ret)
{
	struct entries entries = entries_for(all, ret->function);
	uint32_t index;
	struct attribute attribute;
	if (entries.count > MAX_ENTRIES || !find_owner(all, entries, &index) ||
	    !find_attribute(file, entries, index, &attribute))
		return;
	ret->lacks_owner = index == MF_NO_OWNER;
	char owner[NAME_SIZE] = "";
	if (!ret->lacks_owner && !read_name(file, all->owners[index].name, owner))
		return;
	const char *prefix = ret->lacks_owner || all->owners[index].is_module ? owner : without_private_module(owner);
	if (strcmp(prefix, "builtins") == 0)
		prefix = "";
	ret->name = mf_pool_format(strings, "%s%s%s%s", prefix, *prefix && *attribute.name ? "." : "", attribute.name,
				   attribute.kind == MF_ENTRY_SETTER ? ".<set>" : "");
}

static bool has_entries(uint64_t function, const void *all)
{
	return entries_for(all, function).count;
}

struct mf_builtin mf_find_builtin(struct mf_python_file source, uint64_t address, struct mf_pool *strings)
{
	struct mf_file *file = source.file;
	struct mf_builtin builtin = { 0 };
	const struct mf_definitions *all = mf_file_digest(file, read_definitions, &source);
	const struct mf_fde *fde = all ? mf_file_find_fde(file, address, NULL) : NULL;
	if (!fde)
		return builtin;
	struct mf_span code = fde->span;
	builtin.function =
		has_entries(code.start, all) ? code.start : mf_file_function_of_part(file, code, has_entries, all);
	if (builtin.function)
		name_function(all, file, strings, &builtin);
	return builtin;
}

bool mf_is_builtin(struct mf_python_file source, uint64_t start)
{
	const struct mf_definitions *all = mf_file_digest(source.file, read_definitions, &source);
	return all && has_entries(start, all);
}
