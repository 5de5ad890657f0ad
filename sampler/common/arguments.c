#include "common/arguments.h"

#include "common/alloc.h"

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

struct mf_view *arguments_make_view(unsigned flags, const char *const *hidden, size_t count)
{
	struct mf_view *view = ALLOC_RETRY(mf_view_create(flags));
	for (size_t i = 0; i < count; i++) {
		struct mf_error *error = mf_view_hide(view, hidden[i]);
		if (!error)
			continue;
		const char *message = strdupa(mf_error_message(error));
		mf_error_free(error);
		mf_view_free(view);
		cli_usage_error("--hide: %s", message);
	}
	return view;
}

void arguments_check_flags(unsigned flags)
{
	if (flags & MF_PYTHON_ONLY && flags & MF_ALL_FRAMES)
		cli_usage_error("--python-only and --all-frames exclude each other");
}

unsigned arguments_fit_flags_to_build(unsigned flags)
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
