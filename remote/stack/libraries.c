#include "stack/libraries.h"

#include "stack/process.h"

void mf_copy_library_starts(struct mf_take *take)
{
	MF_EACH_IN(start, take->thread->library_starts)
		if (*start && !mf_snapshot_read(&take->snapshot, *start, NULL, MF_MARKED_SIZE))
			*start = 0;
}

static bool was_in_place(struct mf_take *take, const struct mf_module *module)
{
	struct mf_tracked_thread *thread = take->thread;
	unsigned char start[MF_MARKED_SIZE];
	if (!module->header)
		return true;
	MF_EACH_IN(copied, thread->library_starts)
		if (*copied == module->header && mf_snapshot_read(&take->snapshot, *copied, start, sizeof start))
			return mf_hash_bytes(start, sizeof start) == module->mark;
	thread->library_starts[thread->libraries_seen++ % MF_REMEMBERED_LIBRARIES] = module->header;
	return mf_module_is_in_place(module);
}

bool mf_libraries_were_in_place(struct mf_process *process, struct mf_take *take)
{
	const struct mf_module *program = mf_modules_main(&process->modules);
	uint64_t check = ++process->modules.checks;
	MF_EACH(frame, &take->merged.frames) {
		struct mf_module *module = frame->site->key.module;
		if (!module || module == program || frame->site->role != MF_ROLE_FOREIGN || module->checked_in == check)
			continue;
		module->checked_in = check;
		if (!module->tried || !was_in_place(take, module))
			return false;
	}
	return true;
}
