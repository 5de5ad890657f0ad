// set_queries.c: finds the runtime that knows of a piece of code, a thread, a lock or a value.
#include "runtime/set.h"

struct mf_native_facts mf_runtimes_describe(const struct mf_runtimes *set, struct mf_module *module, uint64_t address)
{
	const struct mf_runtime *owner = mf_runtimes_find(set, module);
	struct mf_native_facts facts = { .role = MF_ROLE_FOREIGN,
					 .is_of_virtual_machine = owner && owner->ops->library };
	MF_EACH(member, set) {
		if (owner && *member != owner)
			continue;
		if (facts.role == MF_ROLE_FOREIGN)
			facts.role = (*member)->ops->role(*member, module, address);
		if (set->context.wants_readable_names && (*member)->ops->name_native)
			(*member)->ops->name_native(*member, module, address, &facts);
	}
	return facts;
}

enum mf_module_origin mf_runtimes_origin(const struct mf_runtimes *set, struct mf_module *module)
{
	enum mf_module_origin origin = MF_ORIGIN_UNKNOWN;
	const struct mf_runtime *owner = mf_runtimes_find(set, module);
	MF_EACH(member, set)
		if (origin == MF_ORIGIN_UNKNOWN && (*member)->ops->origin && (!owner || *member == owner))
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

// Lock objects look alike in many versions, so one Python may recognise another's.
static bool is_foreign_object(struct mf_runtime *python, struct mf_snapshot *memory, const struct mf_lock *lock)
{
	return lock->object && lock->role != MF_LOCK_IMPORT && python->ops->inspect &&
	       !python->ops->inspect->owns_object(python, memory, lock->address);
}

bool mf_runtimes_identify_lock(const struct mf_runtimes *set, struct mf_snapshot *memory,
			       const struct mf_futex_wait *wait, struct mf_lock *ret)
{
	bool has_several = set->python_count > 1;
	for (size_t i = 0; i < set->python_count; i++) {
		struct mf_runtime *python = set->items[i];
		if (!python->ops->identify_lock(python, memory, wait, ret) ||
		    (has_several && is_foreign_object(python, memory, ret)))
			continue;
		ret->runtime_module = python->module;
		ret->python = 1U << i;
		if (has_several && ret->kind == MF_WAIT_GIL)
			ret->python_title =
				mf_pool_format(set->context.strings, "%s %s", python->info.title, python->info.version);
		return true;
	}
	return false;
}

struct mf_runtime *mf_runtimes_of_lock(const struct mf_runtimes *set, const struct mf_lock *lock)
{
	MF_EACH_PYTHON(member, set)
		if ((*member)->module == lock->runtime_module)
			return *member;
	return NULL;
}

uint64_t mf_runtimes_lock_owner(const struct mf_runtimes *set, struct mf_snapshot *memory, const struct mf_lock *lock)
{
	struct mf_runtime *python = mf_runtimes_of_lock(set, lock);
	return python ? python->ops->lock_owner(python, memory, lock) : 0;
}

bool mf_runtimes_are_collecting(const struct mf_runtimes *set, struct mf_snapshot *memory)
{
	MF_EACH(member, set)
		if ((*member)->ops->is_collecting && (*member)->ops->is_collecting(*member, memory))
			return true;
	return false;
}

bool mf_runtimes_can_be_inspected(const struct mf_runtimes *set)
{
	MF_EACH_PYTHON(member, set)
		if ((*member)->ops->inspect)
			return true;
	return false;
}

static bool runs_frame(struct mf_runtime *python, struct mf_inspection *inspection, uint64_t address)
{
	struct mf_python_stack running = { 0 };
	bool is_found = false;
	python->ops->inspect->list_frames(python, inspection, &running);
	MF_EACH(frame, &running.frames)
		is_found |= frame->address == address;
	mf_vec_free(&running.frames);
	return is_found;
}

struct mf_runtime *mf_runtimes_of_frame(const struct mf_runtimes *set, struct mf_inspection *inspection, uint64_t frame)
{
	MF_EACH_PYTHON(member, set)
		if ((*member)->ops->inspect && (set->python_count == 1 || runs_frame(*member, inspection, frame)))
			return *member;
	return NULL;
}

struct mf_runtime *mf_runtimes_of_object(const struct mf_runtimes *set, struct mf_snapshot *memory, uint64_t object)
{
	MF_EACH_PYTHON(member, set)
		if ((*member)->ops->inspect &&
		    (set->python_count == 1 || (*member)->ops->inspect->owns_object(*member, memory, object)))
			return *member;
	return NULL;
}
