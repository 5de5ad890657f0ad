// json_words.h: the words of a dump's JSON, for writing it and for reading it back. Text uses some of them too.
#pragma once

#include "mixedframes.h"

#define VIEW_SCHEMA 1

static const char *const view_states[] = {
	[MF_THREAD_RUNNING] = "running",
	[MF_THREAD_BLOCKED] = "blocked",
	[MF_THREAD_STOPPED] = "stopped",
	[MF_THREAD_ZOMBIE] = "zombie",
};
static const char *const view_gil_states[] = { [MF_GIL_HELD] = "held", [MF_GIL_WAITING] = "waiting" };
static const char *const view_frame_kinds[] = {
	[MF_FRAME_NATIVE] = "native",
	[MF_FRAME_PYTHON] = "python",
	[MF_FRAME_JIT] = "jit",
	[MF_FRAME_GAP] = "gap",
};
static const struct {
	const char *key;
	enum mf_frame_flag flag;
} view_frame_flags[] = {
	{ "inlined", MF_FRAME_INLINED }, { "guessed", MF_FRAME_GUESSED },
	{ "jit", MF_FRAME_JIT_RUN },	 { "line_approximate", MF_FRAME_LINE_APPROXIMATE },
	{ "signal", MF_FRAME_SIGNAL },	 { "interpreter", MF_FRAME_INTERPRETER },
};

static inline const char *view_state_name(enum mf_thread_state state)
{
	return view_states[state];
}

#define VIEW_SIGNAL_NAME_SIZE 16

// As "SIGSEGV", or "SIG34" for a signal that has no name. The result is a constant, or `name`.
const char *view_signal_name(int signal, char name[VIEW_SIGNAL_NAME_SIZE]);
