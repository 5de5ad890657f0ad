// tally.h: the counts that the live view shows, in one table for each combination of the view's switches.
#pragma once

#include "profile/profile.h"

// The samples in which one caller called a row's function or line.
struct tally_call {
	size_t callee, caller; // the indices of their rows
	uint64_t own, total;   // the callee's
	uint64_t counted_for;
};

struct tally_row {
	const struct frame *frame;
	uint64_t own, total;  // for a thread: samples that held the GIL, and all samples
	char *thread_name;    // the latest name; a thread's frame holds only its id
	uint64_t counted_for; // the number of the last stack added, so that recursion counts once
};

struct tally_table {
	struct frames frames;
	LIST(struct tally_row) rows; // by the index of their frames
	LIST(struct tally_call *) calls;
	void *call_tree;
};

enum tally_table_kind { TALLY_BY_LINE = 1 << 0, TALLY_PYTHON_ONLY = 1 << 1, TALLY_THREADS = 1 << 2, TALLY_TABLES };

// A zeroed tally is empty.
struct tally {
	struct tally_table tables[TALLY_TABLES];
	struct split split;
	uint64_t stacks_counted;
};

void tally_add(struct tally *tally, const struct profile *profile);
void tally_clear(struct tally *tally);
