// source.c: finds the file that a frame names.
//
// A relative name counts from the directory in which the process was when it loaded the code, and nothing records
// that. The working directory of today may hold another file of the name, so such a name needs other evidence.
#include "process/process.h"
#include "source/lines.h"
#include "target/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SCRIPT_DIRECTORIES 1024

// Empty if the file is not known.
struct path {
	char text[PATH_MAX];
};

static struct path join(const char *directory, const char *name)
{
	struct path path;
	if (!directory || directory[0] != '/' ||
	    snprintf(path.text, sizeof path.text, "%s/%s", directory, name) >= (int)sizeof path.text)
		path.text[0] = '\0';
	return path;
}

// False, with errno, unless the target has a regular file there that we may read.
static bool examine(struct mf_target *target, const char *path, struct stat *ret)
{
	int fd = target->ops->open_path(target, path, 0);
	if (fd < 0)
		return false;
	bool is_known = fstat(fd, ret) == 0;
	close(fd);
	return is_known;
}

static bool may_exist(struct mf_target *target, const char *path)
{
	struct stat status;
	return examine(target, path, &status) || (errno != ENOENT && errno != ENOTDIR);
}

static bool are_one_file(struct mf_target *target, const char *a, const char *b)
{
	struct stat first;
	struct stat second;
	return strcmp(a, b) == 0 || (examine(target, a, &first) && examine(target, b, &second) &&
				     first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

// The main script, if only one of the directories that the runtime offers has a file of its name.
static struct path find_script(struct mf_process *process, const char *file)
{
	struct path found = { "" };
	char *directory;
	for (size_t i = 0; i < MAX_SCRIPT_DIRECTORIES &&
			   (directory = mf_runtimes_script_directory(&process->program.runtimes, file, i));
	     i++) {
		struct path path = join(directory, basename(file));
		free(directory);
		if (!path.text[0] || !may_exist(process->target, path.text))
			continue;
		if (found.text[0] && !are_one_file(process->target, found.text, path.text))
			return (struct path){ "" };
		found = path;
	}
	return found;
}

// The kernel's view of the environment is the one that the process started with.
static struct path join_to_first_pwd(struct mf_process *process, const char *file)
{
	pid_t tid = process->kind == MF_TARGET_LIVE ? process->live->reader : process->target->pid;
	size_t size = 0;
	char *environment = mf_proc_read(process->target->thread_directory, mf_thread_path(tid, "environ").text, &size);
	const char *pwd = NULL;
	for (size_t at = 0; environment && at < size && !pwd; at += strlen(environment + at) + 1)
		if (mf_starts_with(environment + at, "PWD="))
			pwd = environment + at + strlen("PWD=");
	struct path path = join(pwd, file);
	free(environment);
	return path;
}

// Neither directory is enough alone: the process may have moved, and only shells keep PWD right for their children.
static struct path find_in_unchanged_directory(struct mf_process *process, const char *file)
{
	struct path now = join(mf_process_directory(process), file);
	struct path at_start = now.text[0] ? join_to_first_pwd(process, file) : now;
	return at_start.text[0] && are_one_file(process->target, now.text, at_start.text) ? now : (struct path){ "" };
}

// Either kind of evidence can mislead, so they must not disagree.
static struct path find_relative(struct mf_process *process, const char *file)
{
	struct path script = find_script(process, file);
	struct path here = find_in_unchanged_directory(process, file);
	if (!script.text[0])
		return here;
	bool has_rival = here.text[0] && may_exist(process->target, here.text) &&
			 !are_one_file(process->target, script.text, here.text);
	return has_rival ? (struct path){ "" } : script;
}

static struct mf_error *cannot_open(const char *path, int reason)
{
	return mf_error_new(reason == EACCES ? MF_DENIED : MF_OS, "cannot read %s: %s", path,
			    reason == EINVAL ? "it is not a regular file" : strerror(reason));
}

// Python names a member of a zip file as if the archive were a directory.
static struct mf_error *explain_failure(struct mf_target *target, const char *path, int reason)
{
	struct path outer;
	struct stat status;
	snprintf(outer.text, sizeof outer.text, "%s", path);
	for (char *slash; reason == ENOTDIR && (slash = strrchr(outer.text, '/'));) {
		*slash = '\0';
		if (examine(target, outer.text, &status))
			return mf_error_new(MF_UNSUPPORTED,
					    "cannot read %s: it is inside the file %s, and we open no archives", path,
					    outer.text);
	}
	return cannot_open(path, reason);
}

static struct mf_error *read_at(struct mf_target *target, const char *path, struct mf_source **ret)
{
	int fd = target->ops->open_path(target, path, 0);
	return fd < 0 ? explain_failure(target, path, errno) : mf_source_read(fd, path, ret);
}

static struct mf_error *read_from_target(struct mf_process *process, const char *file, struct mf_source **ret)
{
	if (file[0] == '/')
		return read_at(process->target, file, ret);
	char *text;
	if (mf_runtimes_read_source(&process->program.runtimes, file, &text))
		return text ? mf_source_adopt(text, ret) :
			      mf_error_new(MF_BAD_DATA,
					   "cannot read %s: its lines were not found in the process's memory", file);
	if (!file[0] || (file[0] == '<' && file[strlen(file) - 1] == '>'))
		return mf_error_new(MF_UNSUPPORTED, "cannot read '%s': that is not the name of a file", file);
	struct path path = find_relative(process, file);
	if (!path.text[0])
		return mf_error_new(MF_UNSUPPORTED,
				    "cannot tell which file %s is: the name is relative, and the directory that it "
				    "counts from is not known",
				    file);
	return read_at(process->target, path.text, ret);
}

static struct mf_error *read_copy(const char *path, struct mf_source **ret)
{
	int fd = mf_open_regular(AT_FDCWD, path);
	return fd < 0 ? cannot_open(path, errno) : mf_source_read(fd, path, ret);
}

struct mf_error *mf_process_read_source(struct mf_process *process, const char *file, const char *copy,
					struct mf_source **ret)
{
	uint64_t failures = mf_allocation_failures();
	struct mf_source *source = NULL;
	struct mf_error *error = copy ? read_copy(copy, &source) : read_from_target(process, file, &source);
	error = mf_process_end_call(process, failures, error);
	if (error)
		mf_source_free(source);
	else
		*ret = source;
	return error;
}
