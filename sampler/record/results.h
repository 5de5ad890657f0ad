// results.h: writes what a session has recorded. Each function says what went wrong.
#pragma once

#include "record/output.h"
#include "record/session.h"

struct results {
	struct output profile, stats;
};

// Before anything is sampled.
bool results_check(struct results *results, const struct options *options);
// One file of --rotate.
bool results_write_interval(struct session *session);
// `before_writing` is called when the frames are named, and only a blocked pipe can still hold us up.
bool results_write_last(struct results *results, struct session *session,
			void (*before_writing)(struct session *session));
