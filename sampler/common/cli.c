#include "common/cli.h"

#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *program_name;

void cli_init(const char *name)
{
	program_name = name;
	setlocale(LC_CTYPE, ""); // for the width of characters
	opterr = 0;

	// The library learns of a stop soonest if SIGCHLD is sent, and reaches no thread but its own.
	sigset_t sigchld;
	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &sigchld, NULL);

	// It keeps two files open for each thread of the target, as far as the limit allows.
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

__attribute__((format(printf, 1, 0))) static void start_message(const char *format, va_list arguments)
{
	char *message;
	if (vasprintf(&message, format, arguments) < 0)
		cli_out_of_memory();
	fprintf(stderr, "%s: ", program_name);
	text_print(stderr, message);
	free(message);
}

void cli_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	start_message(format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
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
