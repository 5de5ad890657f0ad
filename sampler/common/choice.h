// choice.h: the processes that --match and --all-python choose. The user has not named them, so one that has ended or
// is closed to us is no failure, as long as there is another.
#pragma once

#include "common/shared_options.h"

struct choice {
	const struct shared_options *options;
	LIST(pid_t) pids; // in rising order, without those that are named by an id too
	bool found_any;	  // be it only one that is named too
	bool failed;	  // and the user has been told
	size_t denied;
	char *denial; // the message for the last of those
};

// Chooses nothing unless one of the two options was given. The options must outlive the choice.
struct choice choice_make(const struct shared_options *options);
// Ends with a usage error if `option`, which goes with one process only, has several.
void choice_require_one(const struct choice *choice, const char *option);
// For an error about a process that the user did not name. True if the error needs no message of its own.
bool choice_excuses(struct choice *choice, const struct mf_error *error);
// Tells what was left out, and frees the choice. `has_read_any` is whether any process could be read. False if that
// or the choice has failed.
bool choice_finish(struct choice *choice, bool has_read_any);
