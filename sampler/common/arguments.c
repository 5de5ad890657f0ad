#include "common/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

void arguments_option_error(int result, char **argv)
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

void arguments_show_help(const char *text)
{
	fputs(text, stdout);
	exit_after_output();
}

void arguments_show_version(void)
{
	printf("%s (mixedframes) %s\n", cli_name(), mf_version());
	exit_after_output();
}

pid_t arguments_parse_id(const char *text, const char *what)
{
	char *end;
	const char *digits = text + strspn(text, " "); // ps pads its columns
	long id = strtol(digits, &end, 10);
	if (!isdigit((unsigned char)*digits) || *end || id <= 0 || id > INT_MAX)
		cli_usage_error("'%s' is not a %s id", text, what);
	return (pid_t)id;
}
