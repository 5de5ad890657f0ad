// suspects.h: the functions that time is charged to, each with what it does.
#pragma once

#include "analysis/findings.h"

enum suspect_kind { SUSPECT_THREADS, SUSPECT_TASKS, SUSPECT_IDLE };

// The texts are not escaped.
struct suspect {
	double share;	      // in percent, of the time of all suspects of the kind
	double sampled_share; // likewise, without the survey
	double prominence;    // the share that it is ranked by
	char *function, *location;
	char *activity; // "waits on 127.0.0.1:5432; longest wait 300 ms"
};

struct suspects {
	struct suspect *items; // the most prominent first
	size_t count, capacity;
	bool is_of_tasks;
};

struct suspects suspects_rank(const struct findings *findings, enum suspect_kind kind);
void suspects_free(struct suspects *suspects);
// Whether a survey has found waits, so that a share of the busy time differs from a share of the samples.
bool suspects_have_two_shares(const struct suspects *suspects, const struct findings *findings);
// "300 ms", "2.5 s". To be freed.
char *describe_length(double seconds);
