// session.h: the loop of a recording: waits for each tick, and handles signals, keys and rotation between ticks.
#pragma once

#include "record/command.h"
#include "record/results.h"
#include "record/survey.h"
#include "record/tasks.h"
#include "record/ticker.h"
#include "top/top.h"

enum session_end { SESSION_RUNNING, SESSION_TIME_UP, SESSION_INTERRUPTED, SESSION_TARGET_ENDED, SESSION_FAILED };

// Times are seconds from the ticker's start.
struct session {
	const struct options *options;
	struct recording recording;
	struct results results;
	struct events events;
	struct command *command; // NULL if we attached
	struct top *top;	 // NULL without --top
	struct ticker ticker;
	struct survey survey;
	struct task_looks task_looks;
	enum session_end end;

	bool is_on_clock; // the kernel's: no tick can be missed, and we only fetch what the ticks have brought
	unsigned first_sample_tries; // how often the first sample may yet be tried; 0 once it has been taken
	double last_harvest, next_rotation, next_display;
	const char *delay; // the reason to give if the next tick is late; may be NULL
};

// Records until the recording ends, and leaves the reason in `end`. The counts are valid whatever the reason.
void session_record(struct session *session);
