// policy.h: what each way of capturing does about the doubts of a stack.
#pragma once

#include "instant/program.h"

enum mf_way {
	MF_WAY_STOP,	     // a ptrace stop of a running thread
	MF_WAY_STOP_IN_WAIT, // a ptrace stop of a thread that is blocked, or stopped already
	MF_WAY_PROC,	     // a blocked thread is read through /proc, with no stop
	MF_WAY_QUEUED,	     // likewise a thread that waits for a CPU, with registers from the kernel's copier
	MF_WAY_INTERRUPT,    // the kernel copies a thread that is on a CPU, when we ask
	MF_WAY_CLOCK,	     // the kernel has done so by its own clock, some milliseconds ago
	MF_WAY_GLIMPSE,	     // the Python frames alone, while the thread runs on
	MF_WAY_FROZEN,	     // a core, or a debugger's target
	MF_WAYS,
};

enum mf_decision {
	MF_ACCEPT,
	MF_RETRY,
	MF_RETRY_WITH_STOP,
	MF_DROP,
};

// How an attempt at a thread's stack went.
struct mf_case {
	enum mf_way way;
	enum mf_purpose purpose;
	int attempt;   // from 0
	bool may_stop; // the thread has not been stopped in its wait yet, and would not notice it
	mf_doubts doubts;
};

// Never asks for another attempt after the way's last.
enum mf_decision mf_decide(struct mf_case facts);
// "by a stop"
const char *mf_way_text(enum mf_way way);
// The doubts for which this way would stop a thread.
mf_doubts mf_doubts_worth_a_stop(enum mf_way way, int attempt);
