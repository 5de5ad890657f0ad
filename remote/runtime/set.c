// set.c: finds the runtimes of a process. set_threads.c has them read a thread, and set_queries.c asks them the rest.
#include "runtime/set.h"

#include "elf/header_hash.h"
#include "elf/link_map.h"
#include "runtime/cpython/cpython.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/pypy/pypy.h"

#include <fnmatch.h>

static const struct mf_runtime_ops *const known_runtimes[] = {
	&mf_cpython_ops,
	&mf_pypy_ops,
	&mf_hotspot_ops,
};

// A file with several code segments has several modules.
struct mf_runtime *mf_runtimes_find(const struct mf_runtimes *set, struct mf_module *module)
{
	MF_EACH(member, set)
		if ((*member)->module->file == module->file && mf_module_load(module) &&
		    (*member)->module->bias == module->bias)
			return *member;
	return NULL;
}

static void drop(struct mf_runtimes *set, size_t index)
{
	set->items[index]->ops->detach(set->items[index]);
	set->python_count -= index < set->python_count;
	for (set->count--; index < set->count; index++)
		set->items[index] = set->items[index + 1];
	set->generation++;
	// A runtime that was left out may have room now.
	mf_map_clear(&set->passed_over, NULL);
}

static void tell_of_no_room(const struct mf_runtimes *set, const struct mf_runtime *runtime)
{
	mf_notice(set->context.modules->notices,
		  "the frames of %s %s in %s are left out, since no more than %d runtimes of a process can be read",
		  runtime->info.title, runtime->info.version, runtime->module->file->path, MF_MAX_RUNTIMES);
}

static size_t find_place(const struct mf_runtimes *set, const struct mf_runtime *runtime)
{
	if (runtime->ops->library)
		return set->count;
	size_t index = 0;
	while (index < set->python_count &&
	       !mf_is_loaded_before(set->context.modules, runtime->module, set->items[index]->module))
		index++;
	return index;
}

static void admit(struct mf_runtimes *set, struct mf_runtime *runtime)
{
	size_t index = find_place(set, runtime);
	if (set->count == MF_MAX_RUNTIMES && index >= set->python_count) {
		tell_of_no_room(set, runtime);
		runtime->ops->detach(runtime);
		return;
	}
	// Modules are searched by address, so the program's own Python may be the last to be found.
	if (set->count == MF_MAX_RUNTIMES) {
		tell_of_no_room(set, set->items[set->python_count - 1]);
		drop(set, set->python_count - 1);
	}
	for (size_t i = set->count++; i > index; i--)
		set->items[i] = set->items[i - 1];
	set->items[index] = runtime;
	set->python_count += !runtime->ops->library;
	set->generation++;
	mf_log(&set->context.modules->notices->log, "runtime: %s %s in %s", runtime->info.title, runtime->info.version,
	       runtime->module->file->path);
	runtime->ops->prepare(runtime, true);
}

static bool is_library_of(const struct mf_runtime_ops *ops, const struct mf_module *module)
{
	return ops->library && fnmatch(ops->library, module->file->name, 0) == 0;
}

static void search_module(struct mf_runtimes *set, struct mf_module *module)
{
	if (mf_map_get(&set->passed_over, (uintptr_t)module) || mf_runtimes_find(set, module))
		return;
	struct mf_runtime *runtime = NULL;
	bool may_start_later = false;
	for (size_t i = 0; i < MF_COUNT(known_runtimes) && !runtime; i++) {
		const struct mf_runtime_ops *ops = known_runtimes[i];
		if (ops->library && !is_library_of(ops, module))
			continue;
		struct mf_error *error = ops->attach(set->context, module, &runtime);
		if (!error)
			continue;
		// What was read of a process that has just ended, or called exec, says nothing of the module.
		if (mf_error_kind(error) != MF_GONE && !mf_module_is_in_place(module)) {
			mf_error_free(error);
			return;
		}
		may_start_later |= mf_error_kind(error) != MF_UNSUPPORTED;
		if (!set->count || mf_error_kind(error) != MF_GONE)
			mf_log(&set->context.modules->notices->log, "no runtime in %s: %s", module->file->path,
			       mf_error_message(error));
		// Beside a Python that we read, another may well be a copy that nothing uses.
		if (mf_error_kind(error) != MF_GONE && (ops->library || !set->python_count)) {
			mf_notice(set->context.modules->notices, "%s", mf_error_message(error));
			set->has_excuse |= !ops->library;
		} else if (mf_error_kind(error) == MF_UNSUPPORTED) {
			mf_notice(set->context.modules->notices,
				  "the Python in %s cannot be read, so if it runs, its frames are left out",
				  module->file->path);
		}
		mf_error_free(error);
	}
	if (runtime)
		admit(set, runtime);
	if (!may_start_later)
		mf_map_put(&set->passed_over, (uintptr_t)module, module);
}

// Opens no file, so only a module that was needed for a stack can have one.
static bool has_runtimes_section(struct mf_module *module)
{
	GElf_Shdr section;
	MF_EACH_IN(ops, known_runtimes)
		if (module->loaded && (*ops)->section &&
		    mf_image_section(&module->file->image, (*ops)->section, &section))
			return true;
	return false;
}

bool mf_runtimes_have_overlooked(const struct mf_runtimes *set, struct mf_module *module)
{
	return !mf_runtimes_find(set, module) && !mf_map_get(&set->passed_over, (uintptr_t)module) &&
	       has_runtimes_section(module);
}

static bool is_likely(const struct mf_modules *modules, struct mf_module *module)
{
	MF_EACH_IN(ops, known_runtimes)
		if (is_library_of(*ops, module))
			return true;
	return module == mf_modules_main(modules) || mf_starts_with(module->file->name, "libpy") ||
	       has_runtimes_section(module);
}

void mf_runtimes_refresh(struct mf_runtimes *set)
{
	for (size_t i = set->count; i-- > 0;)
		if (!set->items[i]->module->mapped) {
			mf_log(&set->context.modules->notices->log, "%s was unloaded", set->items[i]->info.title);
			drop(set, i);
		}
	// Searching a module means opening it, so the unlikely modules are searched only while we have no Python.
	struct mf_modules *modules = set->context.modules;
	MF_EACH(mapped, &modules->mapped)
		if (is_likely(modules, mapped->module))
			search_module(set, mapped->module);
	MF_EACH(mapped, &modules->mapped)
		if (!set->python_count && !is_likely(modules, mapped->module))
			search_module(set, mapped->module);
}

void mf_runtimes_clear(struct mf_runtimes *set)
{
	while (set->count)
		drop(set, set->count - 1);
	mf_map_free(&set->passed_over, NULL);
	set->has_excuse = false;
}

const char *mf_runtime_start_symbol(size_t index)
{
	MF_EACH_IN(ops, known_runtimes)
		if ((*ops)->start_symbol && index-- == 0)
			return (*ops)->start_symbol;
	return NULL;
}

bool mf_is_object_header(const char *tag, const char *first_member)
{
	MF_EACH_IN(ops, known_runtimes)
		if ((*ops)->inspect && (*ops)->inspect->is_object_header(tag, first_member))
			return true;
	return false;
}
