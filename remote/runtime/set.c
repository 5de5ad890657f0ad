#include "runtime/set.h"

#include "elf/header_hash.h"
#include "runtime/cpython/cpython.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/pypy/pypy.h"

#include <fnmatch.h>

static const struct mf_runtime_ops *const known_runtimes[] = {
	&mf_cpython_ops,
	&mf_pypy_ops,
	&mf_hotspot_ops,
};

#define EACH_PYTHON(member, set) \
	for (struct mf_runtime *const *member = (set)->items; member < (set)->items + (set)->python_count; member++)

// A file with several code segments has several modules.
static bool is_members_code(const struct mf_runtimes *set, struct mf_module *module)
{
	MF_EACH(member, set)
		if ((*member)->module->file == module->file && mf_module_load(module) &&
		    (*member)->module->bias == module->bias)
			return true;
	return false;
}

static void admit(struct mf_runtimes *set, struct mf_runtime *runtime)
{
	bool is_python = !runtime->ops->library;
	if (set->count < MF_MAX_RUNTIMES && !(is_python && set->python_count)) {
		size_t index = is_python ? set->python_count++ : set->count;
		for (size_t i = set->count++; i > index; i--)
			set->items[i] = set->items[i - 1];
		set->items[index] = runtime;
		set->generation++;
		mf_log(&set->context.modules->notices->log, "runtime: %s %s in %s", runtime->info.title,
		       runtime->info.version, runtime->module->file->path);
		runtime->ops->prepare(runtime, true);
		return;
	}
	const struct mf_runtime_info *shown = &set->items[0]->info;
	mf_notice(
		set->context.modules->notices,
		"a second interpreter is running, %s %s in %s; its Python frames are left out, and only those of %s %s "
		"are shown",
		runtime->info.title, runtime->info.version, runtime->module->file->path, shown->title, shown->version);
	runtime->ops->detach(runtime);
}

static bool is_library_of(const struct mf_runtime_ops *ops, const struct mf_module *module)
{
	return ops->library && fnmatch(ops->library, module->file->name, 0) == 0;
}

static void search_module(struct mf_runtimes *set, struct mf_module *module)
{
	if (mf_map_get(&set->passed_over, (uintptr_t)module) || is_members_code(set, module))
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
		}
		mf_error_free(error);
	}
	if (runtime)
		admit(set, runtime);
	if (!may_start_later)
		mf_map_put(&set->passed_over, (uintptr_t)module, module);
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

static bool is_likely(const struct mf_modules *modules, const struct mf_module *module)
{
	MF_EACH_IN(ops, known_runtimes)
		if (is_library_of(*ops, module))
			return true;
	return module == mf_modules_main(modules) || mf_starts_with(module->file->name, "libpy");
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

void mf_runtimes_plan_copies(const struct mf_runtimes *set, struct mf_runtime_copies *copies)
{
	if (copies->generation != set->generation)
		mf_runtime_copies_free(copies);
	copies->generation = set->generation;
	for (size_t i = 0; i < set->count; i++) {
		copies->of[i].ops = set->items[i]->ops;
		if (!copies->of[i].copy)
			copies->of[i].copy = copies->of[i].ops->create_copy();
	}
}

void mf_runtime_copies_free(struct mf_runtime_copies *copies)
{
	MF_EACH_IN(each, copies->of)
		if (each->copy)
			each->ops->destroy_copy(each->copy);
	*copies = (struct mf_runtime_copies){ 0 };
}

struct mf_unwind_hooks mf_runtimes_unwind_hooks(const struct mf_runtimes *set, const struct mf_runtime_copies *copies)
{
	struct mf_unwind_hooks hooks = { 0 };
	for (size_t i = 0; i < set->count && copies->generation == set->generation; i++)
		if (copies->of[i].copy)
			hooks.items[hooks.count++] = (struct mf_unwind_hook){ &set->items[i]->ops->hooks, set->items[i],
									      copies->of[i].copy };
	return hooks;
}

void mf_runtimes_prepare(const struct mf_runtimes *set, bool threads_changed)
{
	MF_EACH(member, set)
		(*member)->ops->prepare(*member, threads_changed);
}

bool mf_runtimes_list_running(const struct mf_runtimes *set, struct mf_tids *ret)
{
	ret->list.count = 0;
	EACH_PYTHON(member, set)
		if (!(*member)->ops->list_running(*member, ret))
			return false;
	return true;
}

void mf_runtimes_copy(const struct mf_runtimes *set, const struct mf_captured_thread *thread,
		      struct mf_snapshot *snapshot, struct mf_runtime_copies *ret)
{
	for (size_t i = 0; i < set->count && ret->generation == set->generation; i++)
		if (ret->of[i].copy)
			set->items[i]->ops->copy(set->items[i], thread, snapshot, ret->of[i].copy);
}

bool mf_runtimes_need_native_frames(const struct mf_runtimes *set, const struct mf_runtime_copies *copies)
{
	struct mf_unwind_hooks hooks = mf_runtimes_unwind_hooks(set, copies);
	MF_EACH(hook, &hooks)
		if (hook->runtime->ops->needs_native_frames && hook->runtime->ops->needs_native_frames(hook->copy))
			return true;
	return false;
}

bool mf_runtimes_have_plans(const struct mf_runtimes *set)
{
	MF_EACH(member, set)
		if (!(*member)->ops->write_plan)
			return false;
	return true;
}

bool mf_runtimes_write_plan(const struct mf_runtimes *set, struct mf_plan *plan)
{
	if (!mf_runtimes_have_plans(set))
		return false;
	MF_EACH(member, set)
		(*member)->ops->write_plan(*member, plan);
	return true;
}

mf_doubts mf_runtimes_resolve(const struct mf_runtimes *set, const struct mf_captured_thread *thread,
			      struct mf_snapshot *snapshot, const struct mf_runtime_copies *copies,
			      const struct mf_native_stack *native, struct mf_python_stack *ret)
{
	*ret = (struct mf_python_stack){ .frames = ret->frames };
	ret->frames.count = 0;
	if (copies->generation != set->generation)
		return MF_DOUBT_RUNTIME_CHANGED;
	if (!set->python_count)
		return 0;
	if (!copies->of[0].copy)
		return MF_DOUBT_NO_MEMORY;
	return set->items[0]->ops->resolve(set->items[0], thread, snapshot, copies->of[0].copy, native, ret);
}

struct mf_native_facts mf_runtimes_describe(const struct mf_runtimes *set, struct mf_module *module, uint64_t address)
{
	struct mf_native_facts facts = { .role = MF_ROLE_FOREIGN };
	for (size_t i = 0; i < set->count && facts.role == MF_ROLE_FOREIGN; i++) {
		struct mf_runtime *member = set->items[i];
		facts.role = member->ops->role(member, module, address);
		if (set->context.wants_readable_names && member->ops->name_native)
			member->ops->name_native(member, module, address, &facts);
	}
	return facts;
}

enum mf_module_origin mf_runtimes_origin(const struct mf_runtimes *set, struct mf_module *module)
{
	enum mf_module_origin origin = MF_ORIGIN_UNKNOWN;
	MF_EACH(member, set)
		if (origin == MF_ORIGIN_UNKNOWN && (*member)->ops->origin)
			origin = (*member)->ops->origin(*member, module);
	return origin;
}

bool mf_runtimes_can_call(const struct mf_runtimes *set, struct mf_module *module, uint64_t start)
{
	MF_EACH(member, set)
		if ((*member)->ops->can_call && (*member)->ops->can_call(*member, module, start))
			return true;
	return false;
}

char *mf_runtimes_thread_name(const struct mf_runtimes *set, pid_t inner_tid)
{
	char *name = NULL;
	MF_EACH(member, set)
		if (!name && (*member)->ops->thread_name)
			name = (*member)->ops->thread_name(*member, inner_tid);
	return name;
}

char *mf_runtimes_script_directory(const struct mf_runtimes *set, const char *file, size_t index)
{
	char *directory = NULL;
	MF_EACH(member, set)
		if (!directory && (*member)->ops->script_directory)
			directory = (*member)->ops->script_directory(*member, file, index);
	return directory;
}

bool mf_runtimes_read_source(const struct mf_runtimes *set, const char *file, char **ret)
{
	MF_EACH(member, set)
		if ((*member)->ops->read_source && (*member)->ops->read_source(*member, file, ret))
			return true;
	return false;
}

bool mf_runtimes_identify_lock(const struct mf_runtimes *set, struct mf_snapshot *memory,
			       const struct mf_futex_wait *wait, struct mf_lock *ret)
{
	EACH_PYTHON(member, set) {
		if ((*member)->ops->identify_lock(*member, memory, wait, ret)) {
			ret->runtime_module = (*member)->module;
			return true;
		}
	}
	return false;
}

uint64_t mf_runtimes_lock_owner(const struct mf_runtimes *set, struct mf_snapshot *memory, const struct mf_lock *lock)
{
	MF_EACH(member, set)
		if ((*member)->module == lock->runtime_module)
			return (*member)->ops->lock_owner(*member, memory, lock);
	return 0;
}

bool mf_runtimes_are_collecting(const struct mf_runtimes *set, struct mf_snapshot *memory)
{
	MF_EACH(member, set)
		if ((*member)->ops->is_collecting && (*member)->ops->is_collecting(*member, memory))
			return true;
	return false;
}

struct mf_runtime *mf_runtimes_inspectable(const struct mf_runtimes *set)
{
	return set->count && set->items[0]->ops->inspect ? set->items[0] : NULL;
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
