#include "common/cli.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define HEAP_STEP (2 << 20)
#define ERASE_LINE "\r\033[K"

static const char *program_name;
static bool shows_status;

static struct {
	sigset_t blocked;
	sighandler_t on_sigchld, on_sigxfsz;
	struct rlimit files;
} inherited;

static struct {
	FILE *stream;
	char *text;
	size_t size;
} held;

void cli_init(const char *name)
{
	program_name = name;
	setlocale(LC_CTYPE, ""); // for the width of characters
	opterr = 0;
	mallopt(M_TOP_PAD, HEAP_STEP); // or the tracing thread's heap grows by a system call for each page

	// The library learns of a stop soonest if SIGCHLD is sent, and reaches no thread but its own.
	sigset_t sigchld;
	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	inherited.on_sigchld = signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &sigchld, &inherited.blocked);

	inherited.on_sigxfsz = signal(SIGXFSZ, SIG_IGN); // a file that grows too large is an error like any other

	// It keeps two files open for each thread of the target, as far as the limit allows.
	getrlimit(RLIMIT_NOFILE, &inherited.files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ inherited.files.rlim_max, inherited.files.rlim_max });
}

void cli_restore_inherited(void)
{
	setrlimit(RLIMIT_NOFILE, &inherited.files);
	signal(SIGCHLD, inherited.on_sigchld);
	signal(SIGXFSZ, inherited.on_sigxfsz);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		cli_out_of_memory();
	return text;
}

char *cli_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_list(format, arguments);
	va_end(arguments);
	return text;
}

void cli_clear_status(void)
{
	fputs(shows_status ? ERASE_LINE : "", stderr);
	shows_status = false;
}

void cli_show_status(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = format_list(format, arguments);
	va_end(arguments);
	// A line that wraps cannot be rewritten.
	struct winsize size;
	int most = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : INT_MAX;
	fprintf(stderr, ERASE_LINE "%.*s", most, text);
	shows_status = true;
	free(text);
}

void cli_hold_messages(void)
{
	held.stream = cli_need(open_memstream(&held.text, &held.size));
}

void cli_release_messages(void)
{
	fclose(held.stream);
	held.stream = NULL;
	fputs(held.text, stderr);
	free(held.text);
}

__attribute__((format(printf, 1, 0))) static FILE *start_message(const char *format, va_list arguments)
{
	char *message = format_list(format, arguments);
	FILE *stream = held.stream ? held.stream : stderr;
	cli_clear_status();
	fprintf(stream, "%s: ", program_name);
	text_print(stream, message);
	free(message);
	return stream;
}

void cli_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	fputc('\n', start_message(format, arguments));
	va_end(arguments);
}

void cli_usage_error(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	start_message(format, arguments);
	va_end(arguments);
	fprintf(stderr, "; see '%s --help'\n", program_name);
	exit(EXIT_USAGE);
}

void cli_option_error(int result, char **argv)
{
	const char *argument = argv[optind - 1];
	if (result == ':')
		cli_usage_error("option '%s' needs a value", argument);
	if (optopt > UCHAR_MAX)
		cli_usage_error("option '%.*s' takes no value", (int)strcspn(argument, "="), argument);
	if (optopt)
		cli_usage_error("unknown option '-%c'", optopt);
	cli_usage_error("unknown or ambiguous option '%s'", argument);
}

static _Noreturn void exit_after_output(void)
{
	exit(cli_flush(stdout, "standard output") ? EXIT_SUCCESS : EXIT_FAILURE);
}

void cli_show_help(const char *text)
{
	fputs(text, stdout);
	exit_after_output();
}

void cli_show_version(void)
{
	printf("%s (mixedframes) %s\n", program_name, mf_version());
	exit_after_output();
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

pid_t cli_parse_id(const char *text, const char *what)
{
	char *end;
	const char *digits = text + strspn(text, " "); // ps pads its columns
	long id = strtol(digits, &end, 10);
	if (!isdigit((unsigned char)*digits) || *end || id <= 0 || id > INT_MAX)
		cli_usage_error("'%s' is not a %s id", text, what);
	return (pid_t)id;
}

void cli_check_flags(unsigned flags)
{
	if (flags & MF_PYTHON_ONLY && flags & MF_ALL_FRAMES)
		cli_usage_error("--python-only and --all-frames exclude each other");
}

unsigned cli_fit_flags_to_build(unsigned flags)
{
	const char *lack = mf_why_no_native_frames();
	if (!lack)
		return flags;
	if (flags & (MF_ALL_FRAMES | MF_NO_CACHE))
		cli_usage_error("%s cannot be used, as %s", flags & MF_ALL_FRAMES ? "--all-frames" : "--no-cache",
				lack);
	if (!(flags & MF_PYTHON_ONLY))
		cli_say("%s", lack);
	return flags | MF_PYTHON_ONLY;
}

bool cli_flush(FILE *stream, const char *name)
{
	if (fflush(stream) == 0 && !ferror(stream))
		return true;
	if (errno != EPIPE)
		cli_say("cannot write %s: %s", name, strerror(errno));
	return false;
}

void cli_add_suspend_signals(sigset_t *set)
{
	sigaddset(set, SIGTSTP);
	sigaddset(set, SIGTTIN);
	sigaddset(set, SIGTTOU);
}

void cli_out_of_memory(void)
{
	fprintf(stderr, "%s: out of memory\n", program_name);
	exit(EXIT_FAILURE);
}

void *cli_allocate(size_t count, size_t size)
{
	return cli_need(calloc(count ? count : 1, size));
}

char *cli_copy(const char *text)
{
	return text ? cli_need(strdup(text)) : NULL;
}

double cli_now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / NS_PER_SECOND;
}
