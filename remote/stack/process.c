#include "stack/process.h"

#include <fcntl.h>
#include <stdio.h>

// A young process is still loading libraries, and perhaps the interpreter itself.
#define MIN_MAPPINGS_LIFE (5 * MF_MILLISECOND)
#define USUAL_MAPPINGS_LIFE (500 * MF_MILLISECOND)
#define LIFE_FOR_EACH_LISTING_TIME 1000
#define LONGEST_MAPPINGS_LIFE (2 * MF_SECOND)
#define TIME_TO_EXEC (250 * MF_MILLISECOND) // after vfork

const char *mf_version(void)
{
	return PACKAGE_VERSION;
}

static void outdate_views(struct mf_process *process)
{
	mf_sleepers_forget(&process->sleepers);
	MF_EACH(thread, &process->threads.list)
		(*thread)->view_is_current = false;
}

static void set_runtime(struct mf_process *process, struct mf_runtime *runtime)
{
	if (process->runtime == runtime)
		return;
	if (process->runtime)
		process->runtime->ops->detach(process->runtime);
	process->runtime = runtime;
	process->epoch++;
	mf_sites_forget_addresses(&process->sites);
	outdate_views(process);
	if (runtime)
		runtime->ops->prepare(runtime, true);
}

static void forget_code(struct mf_process *process)
{
	mf_walker_forget_rules(&process->walker);
	mf_sites_forget_addresses(&process->sites);
}

// `changed` tells whether any code has come or gone.
static struct mf_error *refresh_mappings(struct mf_process *process, bool *changed)
{
	unsigned code_layout = process->target->code_layout;
	bool code_removed;
	struct mf_error *error = mf_modules_refresh(&process->modules, &code_removed);
	*changed = process->target->code_layout != code_layout;
	if (error)
		return error;
	if (code_removed)
		forget_code(process);
	mf_code_map_drop_unmapped(process->code_map);
	const struct mf_module *program = mf_modules_main(&process->modules);
	if (program)
		process->program = program->file;
	if (process->runtime && !process->runtime->module->mapped)
		set_runtime(process, NULL);
	if (!process->runtime)
		set_runtime(process, mf_runtime_find((struct mf_runtime_context){ &process->modules, process->code_map,
										  &process->strings }));
	return NULL;
}

// A thread that waits in generated code may have its callers now.
struct mf_error *mf_process_refresh_code(struct mf_process *process)
{
	bool changed;
	uint64_t start = mf_now();
	struct mf_error *error = refresh_mappings(process, &changed);
	uint64_t now = mf_now();
	// A thousand threads have two thousand mappings.
	uint64_t life = MF_MAX(USUAL_MAPPINGS_LIFE, (now - start) * LIFE_FOR_EACH_LISTING_TIME);
	process->mappings_expire =
		now + mf_backoff(now - process->image_since, MIN_MAPPINGS_LIFE, MF_MIN(life, LONGEST_MAPPINGS_LIFE));
	if (error)
		return error;
	mf_code_map_review(process->code_map);
	if (process->reviewed_serial == mf_code_map_serial(process->code_map))
		return NULL;
	mf_sleepers_forget(&process->sleepers);
	MF_EACH(thread, &process->threads.list)
		(*thread)->view_is_current &= (*thread)->view.complete;
	process->reviewed_serial = mf_code_map_serial(process->code_map);
	return NULL;
}

// A real failure shows again in the next round.
bool mf_process_find_new_code(struct mf_process *process, enum mf_suspicion suspicion)
{
	bool changed = false;
	uint64_t start = mf_now();
	if (process->still || start < process->mappings_rest_until[suspicion])
		return false;
	mf_error_free(refresh_mappings(process, &changed));
	if (!changed)
		process->mappings_rest_until[suspicion] = mf_rest_until(start);
	return changed;
}

void mf_process_distrust_code(struct mf_process *process)
{
	bool changed;
	mf_error_free(refresh_mappings(process, &changed));
	mf_modules_renew_marks(&process->modules);
	forget_code(process);
}

static struct mf_error *start_image(struct mf_process *process)
{
	set_runtime(process, NULL);
	forget_code(process);
	mf_sleepers_forget(&process->sleepers);
	mf_threads_clear(&process->threads);
	mf_code_map_reset(process->code_map);
	process->image_since = mf_now();
	return mf_process_refresh_code(process);
}

static struct mf_error *not_running(void)
{
	return mf_error_new(MF_UNSUPPORTED, "that takes a process that is running, and that no debugger holds");
}

struct mf_process *mf_process_create(unsigned flags)
{
	struct mf_process *process = calloc(1, sizeof *process);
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
		error = start_image(process);
	if (error)
		mf_process_close(process);
	else
		*ret = process;
	return error;
}

static void note_debugger(struct mf_process *process)
{
	pid_t tracer = mf_live_find_debugger(&process->live);
	char path[sizeof "/proc/-2147483648/status"];
	struct mf_proc_status status;
	snprintf(path, sizeof path, "/proc/%d/status", tracer);
	if (tracer && mf_proc_read_status(AT_FDCWD, path, &status))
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
	if (process->still)
		return not_running();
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
	process->still = &process->core->still;
	error = mf_process_start(process, &process->still->target, ret);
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
	set_runtime(process, NULL);
	mf_threads_clear(&process->threads);
	mf_vec_free(&process->sleepers.watched);
	mf_sites_free(&process->sites);
	mf_walker_deinit(&process->walker);
	mf_code_map_destroy(process->code_map);
	mf_modules_free(&process->modules);
	mf_pool_free(&process->strings);
	mf_notices_free(&process->notices);
	if (process->still)
		process->still->ops->close(process->still);
	else if (process->target)
		mf_live_close(&process->live);
	mf_vec_free(&process->host_result.frames);
	mf_vec_free(&process->host_result.pointers);
	mf_vec_free(&process->host_result.callers);
	mf_pool_free(&process->host_result.texts);
	mf_map_free(&process->host_result.inspection.spellings, NULL);
	mf_snapshot_free(&process->host_result.memory);
	mf_map_free(&process->host_result.inspection.types, free);
	mf_vec_free(&process->views);
	mf_vec_free(&process->dropped);
	mf_vec_free(&process->stops);
	mf_vec_free(&process->running_python.list);
	free(process);
}

struct mf_error *mf_process_update_threads(struct mf_process *process)
{
	bool changed;
	struct mf_error *error = mf_threads_update(&process->threads, &process->live, &changed);
	if (changed)
		mf_sleepers_forget(&process->sleepers);
	if (error)
		return error;
	if (changed && process->round > 1) // new threads have new stacks
		mf_process_find_new_code(process, MF_SUSPICION_WEAK);
	if (process->runtime)
		process->runtime->ops->prepare(process->runtime, changed);
	return NULL;
}

static struct mf_error *catch_up(struct mf_process *process)
{
	struct mf_error *error = NULL;
	uint64_t now = mf_now();
	bool is_due = now >= process->mappings_expire;
	if (process->live.exec_unfinished || !mf_live_same_image(&process->live) ||
	    ((is_due || now - process->image_since < TIME_TO_EXEC) && mf_live_left_parents_image(&process->live))) {
		error = mf_live_bind_image(&process->live);
		if (!error)
			error = start_image(process);
	} else if (is_due) {
		error = mf_process_refresh_code(process);
	}
	return error ? error : mf_process_update_threads(process);
}

struct mf_error *mf_process_begin_round(struct mf_process *process, enum mf_round_kind kind)
{
	if (process->still)
		return not_running();
	if (process->sites.keeps_generated_pcs != (kind == MF_ROUND_DUMP))
		outdate_views(process);
	process->sites.keeps_generated_pcs = kind == MF_ROUND_DUMP;
	process->round++;
	process->views.count = process->stops.count = 0;
	process->sample = (struct mf_sample){ 0 };
	struct mf_error *error = catch_up(process);
	// An exec in the middle of that looks like the end of the process.
	if (error && mf_error_kind(error) == MF_GONE && process->live.memory >= 0) {
		mf_error_free(error);
		error = catch_up(process);
	}
	return error;
}

static void report(struct mf_process *process, const struct mf_tracked_thread *thread)
{
	if (mf_vec_push(&process->views, &thread->view) && thread->task.tid == process->target->pid) {
		// Ids wrap around, so the main thread's need not be the lowest.
		const struct mf_thread **views = process->views.items;
		memmove(views + 1, views, (process->views.count - 1) * sizeof(void *));
		views[0] = &thread->view;
	}
}

void mf_process_count_stop(struct mf_process *process, uint64_t duration)
{
	if (duration && mf_vec_reserve(&process->stops, process->stops.count + 1))
		process->stops.items[process->stops.count++] = duration;
}

bool mf_process_end_round(struct mf_process *process, struct mf_tracked_thread *const *threads, size_t count)
{
	bool began_in_exec = process->live.exec_unfinished && !process->target->entry_point;
	bool sound = mf_live_same_image(&process->live) && !began_in_exec;
	process->dropped.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct mf_tracked_thread *thread = threads[i];
		if (thread->reported_in == process->round && sound) {
			report(process, thread);
		} else if (thread->reported_in == process->round || thread->dropped_in == process->round) {
			if (!sound)
				mf_view_without_stack(process, thread, thread->view.state,
						      "the process ended or called exec");
			if (!mf_vec_push(&process->dropped, &thread->view))
				break;
		}
	}
	struct mf_sample *sample = &process->sample;
	sample->threads = process->views.items;
	sample->thread_count = process->views.count;
	sample->dropped_threads = process->dropped.items;
	sample->dropped = process->dropped.count;
	sample->stop_ns = process->stops.items;
	sample->stop_count = process->stops.count;
	return sound;
}
