// warning_tally.h: the warnings of many files in a few lines. Of those that differ only in numbers, the first stands
// for all.
#pragma once

#include "profile/profile.h"

#define WARNING_KINDS 5

// A zeroed tally is empty.
struct warning_tally {
	struct warning_kind {
		char *warning;
		const char *first_file, *last_file;
		size_t other_files;
	} kinds[WARNING_KINDS];
	size_t kind_count;
	size_t left_out; // warnings of further kinds
};

// `file` must outlast the tally.
void warning_tally_add(struct warning_tally *tally, const char *file, const char *warning);
// Moves the lines to the profile's warnings.
void warning_tally_finish(struct warning_tally *tally, struct profile *profile);
