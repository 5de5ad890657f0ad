// queries.c: what a handle tells of its process, apart from the stacks.
#include "process/process.h"
#include "stack/naming.h"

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
	return process->core ? process->core->command.items : process->frozen ? none : process->live.command.items;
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

void mf_process_want(struct mf_process *process, unsigned wants)
{
	process->wants = wants;
}

void mf_process_use_debug_cache(struct mf_process *process, struct mf_debug_cache *cache)
{
	process->debug_cache = cache;
}

const struct mf_frame *mf_process_frame(struct mf_process *process, mf_site site)
{
	struct mf_naming naming = { &process->strings, process->debug_cache, process->flags & MF_ALL_FRAMES };
	return site < process->sites.all.count ? mf_name_site(process->sites.all.items[site], &naming) : NULL;
}

const char *mf_process_thread_name(struct mf_process *process, pid_t tid)
{
	struct mf_tracked_thread *thread = mf_threads_find(&process->threads, tid);
	uint64_t now = mf_now();
	if (!thread || now < thread->name_expires)
		return thread ? thread->name : NULL;
	thread->name_expires = now + mf_backoff(now - thread->first_seen, MF_MICROSECOND, MAX_NAME_LIFE);
	struct mf_runtime *runtime = process->runtime;
	char *name = runtime && runtime->ops->thread_name ? runtime->ops->thread_name(runtime, thread->proc.inner_tid) :
							    NULL;
	// A Python thread that is ending has lost its name already, and the kernel's says less.
	thread->name_is_pythons |= name != NULL;
	size_t size;
	// A core has the kernel's name for the process alone.
	if (!name && process->core && tid == process->target->pid)
		name = mf_strdup(process->core->notes.name);
	else if (!name && !thread->name_is_pythons && !process->frozen &&
		 (name = mf_proc_read(process->target->thread_directory, mf_thread_path(tid, "comm").text, &size)))
		name[size ? size - 1 : 0] = '\0'; // its newline
	if (name) {
		free(thread->name);
		thread->name = name;
	}
	return thread->name;
}

static const char *read_link(struct mf_process *process, const char *name, char buffer[PATH_MAX])
{
	pid_t tid = process->frozen ? process->target->pid : process->live.reader;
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
	if (!directory || !root || !mf_starts_with(directory, root))
		return NULL;
	directory += root[1] ? strlen(root) : 0;
	return mf_pool_string(&process->strings, directory[0] ? directory : "/");
}

int mf_process_open_file(struct mf_process *process, const char *path)
{
	char whole[PATH_MAX];
	const char *directory = path[0] == '/' ? "" : mf_process_directory(process);
	if (!directory || snprintf(whole, sizeof whole, "%s/%s", directory, path) >= (int)sizeof whole)
		return -1;
	return process->target->ops->open_path(process->target, whole, 0);
}
