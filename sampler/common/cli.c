#include "common/cli.h"

#include "common/text.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

// stderr's own lock guards these, since a log's lines come from whichever thread uses the handle.
static bool shows_status;

static struct {
	FILE *stream;
	char *text;
	size_t size;
} held;

void cli_set_name(const char *name)
{
	program_invocation_short_name = (char *)name;
}

const char *cli_name(void)
{
	return program_invocation_short_name;
}

void cli_clear_status(void)
{
	flockfile(stderr);
	fputs(shows_status ? ERASE_LINE : "", stderr);
	shows_status = false;
	funlockfile(stderr);
}

void cli_show_status(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = alloc_format_list(format, arguments);
	va_end(arguments);
	// A line that wraps cannot be rewritten.
	struct winsize size;
	int most = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : INT_MAX;
	flockfile(stderr);
	fprintf(stderr, ERASE_LINE "%.*s", most, text);
	shows_status = true;
	funlockfile(stderr);
	free(text);
}

void cli_hold_messages(void)
{
	held.stream = alloc_open_text(&held.text, &held.size);
}

void cli_release_messages(void)
{
	flockfile(stderr);
	fclose(held.stream);
	held.stream = NULL;
	fputs(held.text, stderr);
	funlockfile(stderr);
	free(held.text);
}

__attribute__((format(printf, 1, 0))) static FILE *start_message(const char *format, va_list arguments)
{
	char *message = alloc_format_list(format, arguments);
	FILE *stream = held.stream ? held.stream : stderr;
	cli_clear_status();
	fprintf(stream, "%s: ", program_invocation_short_name);
	text_print(stream, message);
	free(message);
	return stream;
}

void cli_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	flockfile(stderr);
	fputc('\n', start_message(format, arguments));
	funlockfile(stderr);
	va_end(arguments);
}

void cli_usage_error(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	start_message(format, arguments);
	va_end(arguments);
	fprintf(stderr, "; see '%s --help'\n", program_invocation_short_name);
	exit(EXIT_USAGE);
}

void cli_report(struct mf_error *error)
{
	cli_say("%s", mf_error_message(error));
	mf_error_free(error);
}

void cli_report_notices(struct mf_process *process)
{
	for (const char *notice; (notice = mf_process_next_notice(process));)
		cli_say("%s", notice);
}

static void print_log_line(void *pid, const char *line)
{
	cli_say("debug: process %d at %s", (pid_t)(intptr_t)pid, line);
}

void cli_print_log(struct mf_process *process)
{
	mf_process_set_log(process, print_log_line, (void *)(intptr_t)mf_process_pid(process));
}

bool cli_flush(FILE *stream, const char *name)
{
	if (fflush(stream) == 0 && !ferror(stream))
		return true;
	if (errno != EPIPE)
		cli_say("cannot write %s: %s", name, strerror(errno));
	return false;
}

void cli_flush_output_or_exit(void)
{
	if (!cli_flush(stdout, "standard output"))
		exit(EXIT_FAILURE);
}
