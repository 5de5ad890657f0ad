// process.c: opening and closing a handle.
#include "process/process.h"

const char *mf_version(void)
{
	return PACKAGE_VERSION;
}

struct mf_process *mf_process_create(unsigned flags)
{
	struct mf_process *process = mf_calloc(1, sizeof *process);
	if (process)
		process->flags = flags;
	return process;
}

struct mf_error *mf_process_start(struct mf_process *process, struct mf_target *target, struct mf_process **ret)
{
	if (mf_why_no_native_frames() && !(process->flags & MF_PYTHON_ONLY)) {
		process->flags |= MF_PYTHON_ONLY;
		mf_notice(&process->notices, "%s", mf_why_no_native_frames());
	}
	process->target = target;
	process->modules = (struct mf_modules){ .target = target, .notices = &process->notices };
	process->code_map = mf_code_map_create(&process->modules, &process->strings);
	process->sites = (struct mf_sites){ &process->modules, process->code_map, .keeps_generated_pcs = true,
					    .shows_plumbing = process->flags & MF_ALL_FRAMES };
	struct mf_error *error = process->code_map ?
					 mf_walker_init(&process->walker, &process->modules, process->code_map) :
					 mf_error_no_memory();
	if (!error)
		error = mf_process_start_image(process);
	if (error)
		mf_process_close(process);
	else
		*ret = process;
	return error;
}

static void note_debugger(struct mf_process *process)
{
	pid_t tracer = mf_live_find_debugger(&process->live);
	struct mf_proc_status status;
	if (tracer && mf_proc_read_status_of(tracer, &status))
		mf_notice(
			&process->notices,
			"another tracer, process %d (%s), is attached to process %d, so its threads can be read only while they "
			"are blocked or stopped",
			status.tgid, status.name, process->live.target.pid);
}

struct mf_error *mf_process_open(pid_t pid, unsigned flags, struct mf_process **ret)
{
	struct mf_process *process = mf_process_create(flags);
	struct mf_error *error = process ? mf_live_open(&process->live, pid) : mf_error_no_memory();
	if (error) {
		free(process);
		return error;
	}
	if (pid != process->live.target.pid)
		mf_notice(&process->notices, "%d is a thread of process %d", pid, process->live.target.pid);
	note_debugger(process);
	return mf_process_start(process, &process->live.target, ret);
}

struct mf_error *mf_process_reopen(const struct mf_process *process, struct mf_process **ret)
{
	if (process->frozen)
		return mf_error_not_running();
	struct mf_process *again = NULL;
	struct mf_error *error = mf_process_open(process->target->pid, process->flags, &again);
	// Asked afterwards: while the old one lives, its id is nobody else's.
	if (mf_live_count_threads(&process->live) == 0) {
		mf_error_free(error);
		mf_process_close(again);
		return mf_error_new(MF_GONE, "process %d has ended", process->target->pid);
	}
	if (again)
		again->debug_cache = process->debug_cache;
	*ret = again;
	return error;
}

struct mf_error *mf_process_open_core(const char *path, const char *executable, const char *sysroot, unsigned flags,
				      struct mf_process **ret)
{
	struct mf_process *process = mf_process_create(flags);
	if (!process)
		return mf_error_no_memory();
	struct mf_error *error = mf_core_open(path, executable, sysroot, &process->notices, &process->core);
	if (error) {
		mf_process_close(process);
		return error;
	}
	process->frozen = &process->core->frozen;
	error = mf_process_start(process, &process->frozen->target, ret);
	// So that the user hears of every file that is missing, and not of one more each time that they bring one.
	if (!error)
		MF_EACH(mapped, &process->modules.mapped)
			mf_module_load(mapped->module);
	return error;
}

void mf_process_close(struct mf_process *process)
{
	if (!process)
		return;
	if (process->report)
		process->destroy_report(process->report);
	mf_take_free(&process->take);
	mf_process_set_runtime(process, NULL);
	mf_threads_clear(&process->threads);
	mf_vec_free(&process->sleepers.watched);
	mf_map_free(&process->libraries_met, NULL);
	mf_map_free(&process->libraries_checked, NULL);
	mf_sites_free(&process->sites);
	mf_walker_deinit(&process->walker);
	mf_code_map_destroy(process->code_map);
	mf_modules_free(&process->modules);
	mf_pool_free(&process->strings);
	mf_notices_free(&process->notices);
	if (process->frozen)
		process->frozen->ops->close(process->frozen);
	else if (process->target)
		mf_live_close(&process->live);
	mf_host_result_free(&process->host_result);
	mf_vec_free(&process->views);
	mf_vec_free(&process->dropped);
	mf_vec_free(&process->stops);
	mf_vec_free(&process->running_python.list);
	free(process);
}
