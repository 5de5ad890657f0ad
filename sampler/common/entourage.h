// entourage.h: the processes that are there because we were run. Their command lines often hold the expression of
// --match, and yet the user never means them.
#pragma once

#include "common/shared_options.h"

struct entourage {
	const struct shared_options *options;
	LIST(const struct mf_census_entry *) ancestors;
	LIST(pid_t) readers; // of our output, down a pipeline
};

// The census and the options must outlive the entourage.
struct entourage entourage_find(const struct mf_census *census, const struct shared_options *options);
// True for our own programs and the rest of our pipeline; with --match, also for a command that holds that option.
bool entourage_has(const struct entourage *entourage, const struct mf_census_entry *entry);
// True for an ancestor of ours, and for a copy of one, such as a subshell.
bool entourage_is_like_ancestor(const struct entourage *entourage, const struct mf_census_entry *entry);
void entourage_free(struct entourage *entourage);
