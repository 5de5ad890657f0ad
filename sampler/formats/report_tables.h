// report_tables.h: the tables of a report that count samples, and judge nothing.
#pragma once

#include "analysis/findings.h"
#include "formats/sheet.h"

// The ranks of a report's sections; see sheet.h.
enum { RANK_LEAD, RANK_REMARKS, RANK_WARNINGS, RANK_LIBRARIES, RANK_FUNCTIONS, RANK_DETAILS };

// Widths beyond which a name does not widen its column.
#define WIDEST_NAME 32
#define WIDEST_LOCATION 28

struct report {
	struct sheet sheet;
	const struct profile *profile;
	struct findings findings;
	struct origins origins; // of the profile's own functions
	int kind_width;		// of the column with "py" and "java"
	bool *is_idle;		// by stack
};

void report_add_functions(struct report *report);
// With roots: the threads, or else the processes, of which those with one command are merged.
void report_add_members(struct report *report);
void report_add_hottest_stack(struct report *report);
