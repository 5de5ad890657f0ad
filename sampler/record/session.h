// session.h: the loop of a recording.
#pragma once

#include "record/command.h"
#include "record/recording.h"
#include "record/ticker.h"
#include "top/top.h"

enum session_end { SESSION_RUNNING, SESSION_TIME_UP, SESSION_INTERRUPTED, SESSION_TARGET_ENDED, SESSION_FAILED };

// Times are the ticker's.
struct session {
	const struct options *options;
	struct recording recording;
	struct events events;
	struct command *command; // NULL if we attached
	struct top *top;	 // NULL without --top
	struct ticker ticker;
	enum session_end end;

	double next_rotation, next_display;
	const char *delay; // why the next tick will be late, if it is
};

// Until `end` says why not. What was recorded until then is good in any case.
void session_record(struct session *session);
