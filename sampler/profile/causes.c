#include "profile/causes.h"

static const struct {
	const char *alone, *before_awaited;
} wordings[] = {
	[MF_CAUSE_UNKNOWN] = { "waits", "waits in" },
	[MF_CAUSE_GIL] = { "waits for the GIL", NULL },
	[MF_CAUSE_LOCK] = { "waits on a lock", NULL },
	[MF_CAUSE_SLEEP] = { "sleeps", NULL },
	[MF_CAUSE_SIGNAL] = { "waits for a signal", NULL },
	[MF_CAUSE_CHILD] = { "waits for a child process", NULL },
	[MF_CAUSE_STOPPED] = { "is stopped", NULL },
	[MF_CAUSE_EVENTS] = { "waits for events", NULL },
	[MF_CAUSE_PIPE] = { "waits on a pipe", NULL },
	[MF_CAUSE_FILE] = { "waits on a file", "waits on" },
	[MF_CAUSE_SOCKET] = { "waits on a socket", "waits on" },
	[MF_CAUSE_CLIENT] = { "waits on a client", "waits on a client of" },
	[MF_CAUSE_LISTENER] = { "waits for a connection", "waits for a connection to" },
};

char *cause_describe(enum mf_cause cause, const char *awaited)
{
	cause = cause < COUNT(wordings) ? cause : MF_CAUSE_UNKNOWN;
	return awaited && wordings[cause].before_awaited ?
		       alloc_format("%s %s", wordings[cause].before_awaited, awaited) :
		       alloc_copy(wordings[cause].alone);
}
