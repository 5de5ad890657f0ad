// log.h: lines for a bug report, on what was found, chosen and doubted.
//
// Lines are queued, and written only when the library is about to return. Writing can block, and so must not happen
// while a thread of the target is held.
#pragma once

#include "base/map.h"
#include "base/util.h"
#include "base/vec.h"

// A zeroed log is off.
struct mf_log {
	bool is_on;
	bool is_deferred; // a thread may still be held, although the library returns
	uint64_t start;	  // lines tell the time since this moment
	void (*write)(void *arg, const char *line);
	void *arg;
	MF_VEC(char *) queue;
	struct mf_map counts; // of the lines so far, by their format
};

MF_PRINTF(2) void mf_log_add(struct mf_log *log, const char *format, ...);
// The arguments are not evaluated while the log is off.
#define mf_log(log, ...) ((log)->is_on ? mf_log_add(log, __VA_ARGS__) : (void)0)
// Without a `write`, the lines stay queued.
void mf_log_flush(struct mf_log *log);
void mf_log_free(struct mf_log *log);
