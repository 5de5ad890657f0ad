// queries.c: what a handle tells of its process, apart from the stacks.
#include "process/process.h"
#include "stack/naming.h"
#include "target/files.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_NAME_LIFE MF_SECOND

pid_t mf_process_pid(const struct mf_process *process)
{
	return process->target->pid;
}

const char *const *mf_process_command(const struct mf_process *process)
{
	static const char *const none[] = { NULL };
	if (process->kind == MF_TARGET_HOST)
		return none;
	return process->kind == MF_TARGET_CORE ? process->core->command.items : process->live->command.items;
}

const char *mf_process_program(const struct mf_process *process, const char **build_id)
{
	const struct mf_file *executable = process->program.executable;
	*build_id = executable ? executable->build_id : NULL;
	return executable ? executable->path : NULL;
}

const struct mf_runtime_info *mf_process_runtime(const struct mf_process *process, size_t index)
{
	const struct mf_runtimes *runtimes = &process->program.runtimes;
	return index < runtimes->count ? &runtimes->items[index]->info : NULL;
}

const char *mf_process_next_notice(struct mf_process *process)
{
	return mf_notices_next(&process->notices);
}

void mf_process_want(struct mf_process *process, unsigned wants)
{
	process->wants = wants;
}

void mf_process_want_values(struct mf_process *process, const char *const *names, size_t max_string)
{
	process->value_choice = (struct mf_value_choice){ names, MF_MIN(max_string, MF_MAX_STRING) };
}

void mf_process_use_debug_cache(struct mf_process *process, struct mf_debug_cache *cache)
{
	mf_program_use_cache(&process->program, cache);
}

const struct mf_frame *mf_process_frame(struct mf_process *process, mf_site site)
{
	struct mf_program *program = &process->program;
	if (site >= program->sites.all.count)
		return NULL;
	uint64_t failures = mf_allocation_failures();
	struct mf_naming naming = {
		.strings = &program->strings,
		.modules = &program->modules,
		.name_cache = &program->name_cache,
		.cache = program->cache,
		.shows_all_frames = program->flags & MF_ALL_FRAMES,
		.is_readable = program->flags & MF_READABLE_NAMES,
	};
	const struct mf_frame *frame = mf_name_site(program->sites.all.items[site], &naming);
	mf_process_end_query(process, failures);
	return frame;
}

// To be freed; NULL if the kernel's name is not known.
static char *read_kernels_name(const struct mf_process *process, pid_t tid)
{
	// A core has the kernel's name for the process alone.
	if (process->kind == MF_TARGET_CORE && tid == process->target->pid)
		return mf_strdup(process->core->notes.name);
	if (process->kind != MF_TARGET_LIVE)
		return NULL;
	size_t size;
	char *name = mf_proc_read(process->target->thread_directory, mf_thread_path(tid, "comm").text, &size);
	if (name && size)
		name[size - 1] = '\0'; // the newline
	return name;
}

const char *mf_process_thread_name(struct mf_process *process, pid_t tid)
{
	struct mf_listed_thread *thread = mf_threads_find(&process->threads, tid);
	uint64_t now = mf_now();
	if (!thread || now < thread->name_expires)
		return thread ? thread->name : NULL;
	uint64_t failures = mf_allocation_failures();
	thread->name_expires = now + mf_backoff(now - thread->first_seen, MF_MICROSECOND, MAX_NAME_LIFE);
	char *name = mf_runtimes_thread_name(&process->program.runtimes, thread->tracked.proc.inner_tid);
	// A Python thread that is ending has lost its name already, and the kernel's says less.
	thread->name_is_pythons |= name != NULL;
	if (!thread->name_is_pythons)
		name = read_kernels_name(process, tid);
	if (name) {
		free(thread->name);
		thread->name = name;
	}
	mf_process_end_query(process, failures);
	return thread->name;
}

static const char *read_link(struct mf_process *process, const char *name, char buffer[PATH_MAX])
{
	pid_t tid = process->kind == MF_TARGET_LIVE ? process->live->reader : process->target->pid;
	ssize_t length =
		readlinkat(process->target->thread_directory, mf_thread_path(tid, name).text, buffer, PATH_MAX - 1);
	buffer[MF_MAX(length, 0)] = '\0';
	return buffer[0] == '/' ? buffer : NULL;
}

const char *mf_process_directory(struct mf_process *process)
{
	char buffers[2][PATH_MAX];
	const char *directory = read_link(process, "cwd", buffers[0]);
	const char *root = read_link(process, "root", buffers[1]);
	if (!directory || !root || !(directory = mf_path_under_root(directory, root)))
		return NULL;
	uint64_t failures = mf_allocation_failures();
	directory = mf_pool_string(&process->program.strings, directory);
	mf_process_end_query(process, failures);
	return directory;
}

int mf_process_open_file(struct mf_process *process, const char *path)
{
	char whole[PATH_MAX];
	const char *directory = path[0] == '/' ? "" : mf_process_directory(process);
	if (!directory || snprintf(whole, sizeof whole, "%s/%s", directory, path) >= (int)sizeof whole)
		return -1;
	uint64_t failures = mf_allocation_failures();
	int fd = process->target->ops->open_path(process->target, whole, 0);
	mf_process_end_query(process, failures);
	return fd;
}
