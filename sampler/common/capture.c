#include "common/capture.h"

#include "common/list.h"

#include <strings.h>

enum capture_choice capture_parse(const char *text)
{
	static const char *const names[] = {
		[CAPTURE_AUTO] = "auto", [CAPTURE_KERNEL] = "kernel", [CAPTURE_PTRACE] = "ptrace"
	};
	for (size_t i = 0; i < COUNT(names); i++)
		if (strcasecmp(text, names[i]) == 0)
			return (enum capture_choice)i;
	cli_usage_error("--capture takes auto, kernel or ptrace, not '%s'", text);
}

enum capture_choice capture_fit_to_flags(enum capture_choice choice, unsigned flags)
{
	if (flags & MF_KERNEL_FRAMES && (choice == CAPTURE_PTRACE || flags & MF_PYTHON_ONLY))
		cli_usage_error("--kernel-frames and %s exclude each other",
				choice == CAPTURE_PTRACE ? "--capture ptrace" : "--python-only");
	if (flags & MF_KERNEL_FRAMES)
		return CAPTURE_KERNEL;
	// The slow path is there to check a result, so it shares as little as it can with the usual one.
	return choice == CAPTURE_AUTO && flags & MF_NO_CACHE ? CAPTURE_PTRACE : choice;
}

bool capture_open(enum capture_choice choice, double clock_rate, struct mf_copier **ret)
{
	*ret = choice == CAPTURE_PTRACE ? NULL : ALLOC_RETRY(mf_copier_create());
	struct mf_error *error = *ret ? mf_copier_load(*ret, clock_rate) : NULL;
	if (error && choice == CAPTURE_KERNEL) {
		cli_report(error);
		return false;
	}
	mf_error_free(error);
	return true;
}
