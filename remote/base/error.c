#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct mf_error {
	enum mf_error_kind kind;
	char *message;
};

static const struct mf_error no_memory = { MF_NO_MEMORY, "out of memory" };

struct mf_error *mf_error_no_memory(void)
{
	return (struct mf_error *)&no_memory;
}

struct mf_error *mf_error_new(enum mf_error_kind kind, const char *format, ...)
{
	struct mf_error *error = mf_malloc(sizeof *error);
	if (!error)
		return mf_error_no_memory();
	va_list arguments;
	va_start(arguments, format);
	error->message = mf_format_list(format, arguments);
	va_end(arguments);
	if (!error->message) {
		free(error);
		return mf_error_no_memory();
	}
	error->kind = kind;
	return error;
}

struct mf_error *mf_error_shortage(int errno_value, pid_t pid)
{
	if (errno_value == ENOMEM)
		return mf_error_no_memory();
	const char *cause = errno_value == EMFILE ? "we ran out of file descriptors; raise the limit (ulimit -n)" :
						    "the system ran out of file descriptors (fs.file-max)";
	return pid ? mf_error_new(MF_OS, "cannot read process %d: %s", pid, cause) : mf_error_new(MF_OS, "%s", cause);
}

struct mf_error *mf_error_os(int errno_value, const char *action)
{
	if (errno_value == ENOMEM)
		return mf_error_no_memory();
	return mf_error_new(MF_OS, "cannot %s: %s", action, strerror(errno_value));
}

enum mf_error_kind mf_error_kind(const struct mf_error *error)
{
	return error->kind;
}

const char *mf_error_message(const struct mf_error *error)
{
	return error->message;
}

void mf_error_free(struct mf_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->message);
	free(error);
}
