#include "base/notices.h"

#include <stdarg.h>
#include <stdio.h>

// Nobody reads more notices, and a long recording must not grow without end.
#define MAX_NOTICES 100

static bool is_known(const struct mf_notices *notices, const char *text)
{
	MF_EACH(known, &notices->all)
		if (strcmp(*known, text) == 0)
			return true;
	return false;
}

void mf_notice(struct mf_notices *notices, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = mf_format_list(format, arguments);
	va_end(arguments);
	if (!text)
		return;
	if (notices->all.count == MAX_NOTICES || is_known(notices, text) || !mf_vec_push(&notices->all, text))
		free(text);
	else
		mf_log(&notices->log, "notice: %s", text);
}

void mf_notice_shortage(struct mf_notices *notices, int errno_value)
{
	notices->shortage = errno_value;
}

#define CONSEQUENCE ", so frames, names, lines or values may be missing"

const char *mf_notices_next(struct mf_notices *notices)
{
	if (notices->shortage != notices->shortage_told) {
		notices->shortage_told = notices->shortage;
		if (notices->shortage == EMFILE)
			return "we ran out of file descriptors" CONSEQUENCE "; raise the limit (ulimit -n)";
		return notices->shortage == ENFILE ? "the system ran out of file descriptors" CONSEQUENCE :
						     "we ran out of memory" CONSEQUENCE;
	}
	return notices->delivered < notices->all.count ? notices->all.items[notices->delivered++] : NULL;
}

void mf_notices_free(struct mf_notices *notices)
{
	MF_EACH(text, &notices->all)
		free(*text);
	mf_vec_free(&notices->all);
	mf_log_free(&notices->log);
}
