// census.c: lists the processes that we can see, and tells which of them run Python.
#include "elf/modules.h"
#include "process/process.h"
#include "runtime/signs.h"
#include "target/live_io.h"
#include "target/visibility.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct mf_census {
	MF_VEC(struct mf_census_entry) entries;
	struct mf_pool strings;
	struct mf_map files_without_python; // by file_key
};

// Just enough of a live target to read the files of a thread that is alive. Close its `thread_directory`.
static bool glance_at(pid_t pid, struct mf_live *ret, struct mf_proc_status *status)
{
	char path[sizeof "/proc/-2147483648/task"];
	snprintf(path, sizeof path, "/proc/%d/task", pid);
	*ret = (struct mf_live){ .target.pid = pid };
	ret->target.thread_directory = mf_opened(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	if (ret->target.thread_directory < 0)
		return false;
	if (mf_live_find_reader(ret, status))
		return true;
	close(ret->target.thread_directory);
	return false;
}

// A process that has blanked its command line goes by its name.
static const char *read_command_line(struct mf_census *census, const struct mf_live *live, const char *name)
{
	size_t size = 0;
	char *text = mf_proc_read(live->target.thread_directory, mf_thread_path(live->reader, "cmdline").text, &size);
	while (size && !text[size - 1])
		size--;
	for (size_t at = 0; at < size; at++)
		if (!text[at])
			text[at] = ' ';
	const char *line = mf_pool_string(&census->strings, size ? text : name);
	free(text);
	return line;
}

// Kernel threads and zombies have no thread with memory, and are left out.
static void add_entry(struct mf_census *census, pid_t pid)
{
	struct mf_live live;
	struct mf_proc_status status;
	if (!glance_at(pid, &live, &status))
		return;
	struct mf_census_entry entry = { pid, status.parent, mf_pool_string(&census->strings, status.name),
					 read_command_line(census, &live, status.name) };
	close(live.target.thread_directory);
	(void)mf_vec_push(&census->entries, entry);
}

static int compare_entries(const void *a, const void *b)
{
	return MF_COMPARE(((const struct mf_census_entry *)a)->pid, ((const struct mf_census_entry *)b)->pid);
}

static struct mf_error *list_processes(struct mf_census *census)
{
	DIR *directory = MF_ALLOCATING(opendir("/proc"));
	if (!directory)
		return mf_error_os(errno, "list /proc");
	for (const struct dirent *entry; (entry = readdir(directory));) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0)
			add_entry(census, pid);
	}
	closedir(directory);
	mf_vec_sort(&census->entries, compare_entries);
	return NULL;
}

static struct mf_error *end_call(uint64_t failures_before, struct mf_error *error)
{
	if (mf_allocation_failures() == failures_before)
		return error;
	mf_error_free(error);
	return mf_error_shortage(mf_allocation_errno(), 0);
}

struct mf_error *mf_census_take(struct mf_census **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_census *census = mf_calloc(1, sizeof *census);
	if (!census)
		return mf_error_no_memory();
	struct mf_error *error = mf_require_own_proc();
	error = end_call(failures, error ? error : list_processes(census));
	if (error)
		mf_census_free(census);
	else
		*ret = census;
	return error;
}

void mf_census_free(struct mf_census *census)
{
	if (!census)
		return;
	mf_vec_free(&census->entries);
	mf_pool_free(&census->strings);
	mf_map_free(&census->files_without_python, NULL);
	free(census);
}

const struct mf_census_entry *mf_census_entry(const struct mf_census *census, size_t index)
{
	return index < census->entries.count ? &census->entries.items[index] : NULL;
}

// The path is a part of it since the subvolumes of btrfs show one device, and use the same numbers for their inodes.
static uint64_t file_key(uint64_t device, uint64_t inode, const char *path)
{
	const uint64_t parts[] = { device, inode, mf_hash_bytes(path, strlen(path)) };
	return mf_hash_bytes(parts, sizeof parts);
}

enum likelihood { NO_PYTHON, MAYBE_PYTHON, PYTHON };

static bool has_pythons_executable(const struct mf_live *live)
{
	char path[PATH_MAX] = "";
	return readlinkat(live->target.thread_directory, mf_thread_path(live->reader, "exe").text, path,
			  sizeof path - 1) > 0 &&
	       mf_is_name_of_python(basename(path));
}

static enum likelihood judge_mappings(const struct mf_census *census, struct mf_live *live)
{
	struct mf_mappings mappings = { 0 };
	struct mf_error *error = mf_live_ops.list_mappings(&live->target, &mappings);
	enum likelihood likelihood = error ? MAYBE_PYTHON : NO_PYTHON;
	mf_error_free(error);
	MF_EACH(mapping, &mappings.list) {
		if (!mapping->executable || !mapping->inode || likelihood == PYTHON)
			continue;
		if (mf_is_name_of_extension(basename(mapping->path)))
			likelihood = PYTHON;
		else if (!mf_map_get(&census->files_without_python,
				     file_key(mapping->device, mapping->inode, mapping->path)))
			likelihood = MAYBE_PYTHON;
	}
	mf_mappings_free(&mappings);
	return likelihood;
}

// Opens no file of the process's. Most processes of a host map only files that an earlier one had too.
static enum likelihood judge_by_names(const struct mf_census *census, pid_t pid)
{
	struct mf_live live;
	struct mf_proc_status status;
	if (!glance_at(pid, &live, &status))
		return NO_PYTHON;
	enum likelihood likelihood = has_pythons_executable(&live) ? PYTHON : judge_mappings(census, &live);
	close(live.target.thread_directory);
	return likelihood;
}

static void note_files_without_python(struct mf_census *census, const struct mf_program *program)
{
	MF_EACH(mapped, &program->modules.mapped) {
		const struct mf_file *file = mapped->module->file;
		if (mapped->module->loaded && !file->is_rebuilt &&
		    mf_runtimes_ruled_out(&program->runtimes, mapped->module))
			mf_map_put(&census->files_without_python, file_key(file->device, file->inode, file->path),
				   census);
	}
}

// Searches the process as a dump would.
static struct mf_error *search(struct mf_census *census, pid_t pid, bool *ret)
{
	struct mf_process *process;
	struct mf_error *error = mf_process_open(pid, MF_PYTHON_ONLY, &process);
	if (error)
		return error;
	const struct mf_runtimes *runtimes = &process->program.runtimes;
	*ret = runtimes->python_count || runtimes->has_excuse || mf_find_sign_of_python(runtimes, false);
	if (!*ret)
		note_files_without_python(census, &process->program);
	mf_process_close(process);
	return NULL;
}

struct mf_error *mf_census_runs_python(struct mf_census *census, pid_t pid, bool *ret)
{
	uint64_t failures = mf_allocation_failures();
	enum likelihood likelihood = judge_by_names(census, pid);
	*ret = likelihood == PYTHON;
	struct mf_error *error = likelihood == MAYBE_PYTHON ? search(census, pid, ret) : NULL;
	if (error && (mf_error_kind(error) == MF_GONE || mf_error_kind(error) == MF_UNSUPPORTED)) {
		mf_error_free(error);
		error = NULL;
	}
	return end_call(failures, error);
}
