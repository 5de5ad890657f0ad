#include "record/output.h"

#include "common/cli.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const struct output *output)
{
	cli_say("cannot write %s: %s", output->path, strerror(errno));
	return false;
}

// The shell owns the standard streams, and may have opened them for appending.
static bool is_ours(const struct output *output)
{
	return output->stream != stdout && output->stream != stderr;
}

static void forget_temporary(struct output *output, bool remove_it)
{
	int reason = errno;
	if (output->temporary_path && remove_it)
		unlink(output->temporary_path);
	free(output->temporary_path);
	output->temporary_path = NULL;
	errno = reason;
}

static mode_t mode_for(const char *path)
{
	struct stat status;
	if (stat(path, &status) == 0)
		return status.st_mode & ACCESSPERMS;
	mode_t mask = umask(0);
	umask(mask);
	return DEFFILEMODE & ~mask;
}

static FILE *open_temporary(struct output *output)
{
	const char *name = basename(output->path);
	output->temporary_path = alloc_format("%.*s.mixedframes-XXXXXX", (int)(name - output->path), output->path);
	int fd = mkostemp(output->temporary_path, O_CLOEXEC);
	if (fd < 0) {
		forget_temporary(output, false);
		return NULL;
	}
	fchmod(fd, mode_for(output->path));
	return ALLOC_RETRY(fdopen(fd, "w"));
}

static bool can_replace(struct output *output)
{
	FILE *trial = open_temporary(output);
	if (trial)
		fclose(trial);
	forget_temporary(output, true);
	return trial != NULL;
}

static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

// The absolute path, also of a file that does not exist yet. To be freed.
static char *full_path(const char *path)
{
	char *full = realpath(path, NULL);
	if (full)
		return full;
	const char *name = basename(path);
	char *directory = name == path ? alloc_copy(".") : alloc_format("%.*s", (int)(name - path), path);
	char *full_directory = realpath(directory, NULL);
	full = alloc_format("%s/%s", full_directory ? full_directory : directory, name);
	free(full_directory);
	free(directory);
	return full;
}

bool output_is_same(const char *path, const char *other_path)
{
	if (is_standard_output(path) || is_standard_output(other_path))
		return is_standard_output(path) && is_standard_output(other_path);
	char *full = full_path(path);
	char *other_full = full_path(other_path);
	bool same = strcmp(full, other_full) == 0 && strcmp(full, "/dev/null") != 0;
	free(full);
	free(other_full);
	return same;
}

bool output_check(struct output *output, const char *path)
{
	if (is_standard_output(path)) {
		*output = (struct output){ .path = "standard output", .stream = stdout, .is_stream = true };
		return true;
	}
	*output = (struct output){ .path = path };
	if (strcmp(path, "/dev/stderr") == 0) {
		output->stream = stderr;
		output->is_stream = true;
		return true;
	}
	struct stat status;
	// Behind /dev/fd/N is an open file, which a new file of the same name would not replace.
	bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && !text_starts_with(path, "/dev/") &&
		       !text_starts_with(path, "/proc/");
	if (is_link && realpath(path, output->link_target))
		output->path = path = output->link_target;
	bool exists = lstat(path, &status) == 0;
	if (!exists)
		return (errno == ENOENT && *basename(path) && can_replace(output)) || fail(output);
	if (S_ISREG(status.st_mode) && access(path, W_OK) == 0 && can_replace(output))
		return true;
	// The path is a device, a pipe, a link to nothing, or a file in a directory that we cannot write. A file's
	// contents stay until output_start.
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
	output->stream = fd < 0 ? NULL : ALLOC_RETRY(fdopen(fd, "w"));
	output->is_stream = true;
	return output->stream || fail(output);
}

bool output_shares_stderr(const struct output *output)
{
	struct stat status;
	struct stat errors;
	return output->stream && fstat(fileno(output->stream), &status) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       status.st_dev == errors.st_dev && status.st_ino == errors.st_ino;
}

FILE *output_start(struct output *output)
{
	struct stat status;
	if (!output->stream)
		output->stream = open_temporary(output);
	else if (is_ours(output) && fstat(fileno(output->stream), &status) == 0 && S_ISREG(status.st_mode) &&
		 ftruncate(fileno(output->stream), 0) != 0)
		output->stream = NULL;
	if (!output->stream)
		fail(output);
	return output->stream;
}

bool output_finish(struct output *output)
{
	bool written = cli_flush(output->stream, output->path);
	if (written && output->temporary_path && fsync(fileno(output->stream)) != 0 && errno != EINVAL)
		written = fail(output);
	if (is_ours(output) && fclose(output->stream) != 0 && written)
		written = fail(output);
	if (written && output->temporary_path && rename(output->temporary_path, output->path) != 0) {
		cli_say("cannot write %s: %s; its contents are in %s", output->path, strerror(errno),
			output->temporary_path);
		forget_temporary(output, false);
		return false;
	}
	forget_temporary(output, !written);
	return written;
}
