#include "stack/process.h"

#include "stack/naming.h"

// A young process is still loading libraries, and perhaps the interpreter itself.
#define MIN_MAPPINGS_LIFE (5 * MF_MILLISECOND)
#define MAX_MAPPINGS_LIFE (500 * MF_MILLISECOND)
#define MAX_NAME_LIFE MF_SECOND

const char *mf_version(void)
{
	return PACKAGE_VERSION;
}

static void outdate_views(struct mf_process *process)
{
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
	struct mf_error *error = refresh_mappings(process, &changed);
	uint64_t now = mf_now();
	process->mappings_expire = now + mf_backoff(now - process->image_since, MIN_MAPPINGS_LIFE, MAX_MAPPINGS_LIFE);
	if (error)
		return error;
	mf_code_map_review(process->code_map);
	MF_EACH(thread, &process->threads.list)
		if (!(*thread)->view.complete && process->reviewed_serial != mf_code_map_serial(process->code_map))
			(*thread)->view_is_current = false;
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
	mf_threads_clear(&process->threads);
	mf_code_map_reset(process->code_map);
	process->image_since = mf_now();
	return mf_process_refresh_code(process);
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
	return mf_process_start(process, &process->live.target, ret);
}

void mf_process_close(struct mf_process *process)
{
	if (!process)
		return;
	mf_take_free(&process->take);
	set_runtime(process, NULL);
	mf_threads_clear(&process->threads);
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
	if (process->live.exec_unfinished || !mf_live_same_image(&process->live)) {
		error = mf_live_bind_image(&process->live);
		if (!error)
			error = start_image(process);
	} else if (mf_now() >= process->mappings_expire) {
		error = mf_process_refresh_code(process);
	}
	return error ? error : mf_process_update_threads(process);
}

struct mf_error *mf_process_begin_round(struct mf_process *process, enum mf_round_kind kind)
{
	if (process->still)
		return mf_error_new(MF_UNSUPPORTED, "that takes a process that is running, and that no debugger holds");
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

bool mf_process_end_round(struct mf_process *process, const struct mf_sample **ret)
{
	bool sound = mf_live_same_image(&process->live);
	process->dropped.count = 0;
	MF_EACH(entry, &process->threads.list) {
		struct mf_tracked_thread *thread = *entry;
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
	*ret = sample;
	return sound;
}

pid_t mf_process_pid(const struct mf_process *process)
{
	return process->target->pid;
}

const char *const *mf_process_command(const struct mf_process *process)
{
	static const char *const none[] = { NULL };
	return process->core ? process->core->command.items : process->still ? none : process->live.command.items;
}

const char *mf_process_program(const struct mf_process *process, const char **build_id)
{
	*build_id = process->program ? process->program->build_id : NULL;
	return process->program ? process->program->path : NULL;
}

const struct mf_runtime_info *mf_process_runtime(const struct mf_process *process, size_t index)
{
	return index == 0 && process->runtime ? &process->runtime->info : NULL;
}

const char *mf_process_next_notice(struct mf_process *process)
{
	return mf_notices_next(&process->notices);
}

const struct mf_frame *mf_process_frame(struct mf_process *process, mf_site site)
{
	return site < process->sites.all.count ? mf_name_site(process->sites.all.items[site], &process->strings) : NULL;
}

const char *mf_process_thread_name(struct mf_process *process, pid_t tid)
{
	struct mf_tracked_thread *thread = mf_threads_find(&process->threads, tid);
	uint64_t now = mf_now();
	if (!thread || now < thread->name_expires)
		return thread ? thread->name : NULL;
	thread->name_expires = now + mf_backoff(now - thread->first_seen, MF_MICROSECOND, MAX_NAME_LIFE);
	struct mf_runtime *runtime = process->runtime;
	char *name = runtime && runtime->ops->thread_name ? runtime->ops->thread_name(runtime, thread->task.inner_tid) :
							    NULL;
	// A Python thread that is ending has lost its name already, and the kernel's says less.
	thread->name_is_pythons |= name != NULL;
	size_t size;
	// A core has the kernel's name for the process alone.
	if (!name && process->core && tid == process->target->pid)
		name = strdup(process->core->notes.name);
	else if (!name && !thread->name_is_pythons && !process->still &&
		 (name = mf_proc_read(process->live.tasks, mf_thread_path(tid, "comm").text, &size)))
		name[size ? size - 1 : 0] = '\0'; // its newline
	if (name) {
		free(thread->name);
		thread->name = name;
	}
	return thread->name;
}
