// views.h: the ways in which pstack-mixed shows a dump.
#pragma once

#include "dump/dump.h"

#include <string.h>

void view_text(FILE *stream, struct dump *dump);
void view_tasks(FILE *stream, struct dump *dump);
// The whole dump as one line.
void view_json(FILE *stream, struct dump *dump);

static inline const char *view_state_name(enum mf_thread_state state)
{
	static const char *const names[] = {
		[MF_THREAD_RUNNING] = "running",
		[MF_THREAD_BLOCKED] = "blocked",
		[MF_THREAD_STOPPED] = "stopped",
		[MF_THREAD_ZOMBIE] = "zombie",
	};
	return names[state];
}

#define VIEW_SIGNAL_NAME_SIZE 16

// As "SIGSEGV", or "SIG34" for a signal that has no name. The result is a constant, or `name`.
const char *view_signal_name(int signal, char name[VIEW_SIGNAL_NAME_SIZE]);
