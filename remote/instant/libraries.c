#include "instant/libraries.h"

#include "elf/header_hash.h"
#include "process/process.h"

// An address that has just been vacated is the likeliest to get another library.
#define MAX_MISSES 100

void mf_copy_library_starts(struct mf_take *take)
{
	MF_EACH_IN(start, take->thread->library_starts) {
		if (!start->address || mf_snapshot_read(&take->snapshot, start->address, NULL, MF_HASHED_HEADER_SIZE))
			start->misses = 0;
		else if (++start->misses == MAX_MISSES)
			start->address = 0;
	}
}

static enum mf_library_check check_library(struct mf_process *process, struct mf_take *take, struct mf_module *module)
{
	struct mf_tracked_thread *thread = take->thread;
	unsigned char start[MF_HASHED_HEADER_SIZE];
	if (mf_module_was_missed(module))
		return MF_LIBRARIES_REPLACED;
	if (!module->header)
		return MF_LIBRARIES_IN_PLACE;
	MF_EACH_IN(copied, thread->library_starts)
		if (copied->address == module->header &&
		    mf_snapshot_read(&take->snapshot, module->header, start, sizeof start))
			return mf_hash_bytes(start, sizeof start) == module->header_hash ? MF_LIBRARIES_IN_PLACE :
											   MF_LIBRARIES_REPLACED;
	thread->library_starts[thread->libraries_seen++ % MF_REMEMBERED_LIBRARIES] =
		(struct mf_library_start){ .address = module->header };
	bool is_new = !mf_map_get(&process->libraries_met, (uintptr_t)module);
	if (is_new)
		mf_map_put(&process->libraries_met, (uintptr_t)module, module);
	if (!mf_module_is_in_place(module))
		return MF_LIBRARIES_REPLACED;
	return is_new ? MF_LIBRARIES_NEW : MF_LIBRARIES_IN_PLACE;
}

enum mf_library_check mf_check_libraries(struct mf_process *process, struct mf_take *take)
{
	const struct mf_module *program = mf_modules_main(&process->modules);
	mf_map_clear(&process->libraries_checked, NULL);
	enum mf_library_check worst = MF_LIBRARIES_IN_PLACE;
	MF_EACH(frame, &take->merged.frames) {
		struct mf_module *module = frame->site->key.module;
		if (!module || module == program || frame->site->role != MF_ROLE_FOREIGN ||
		    mf_map_get(&process->libraries_checked, (uintptr_t)module))
			continue;
		enum mf_library_check result = check_library(process, take, module);
		mf_map_put(&process->libraries_checked, (uintptr_t)module, module);
		worst = MF_MAX(worst, result);
	}
	return worst;
}
