// listing.h: the rows that the live view's switches, filter and choice of a function leave, in their order.
#pragma once

#include "top/tally.h"

#define LISTING_MAX_FILTER 80
#define LISTING_NONE SIZE_MAX

struct listing {
	bool by_line, python_only, shows_threads, sorts_by_total;
	char filter[LISTING_MAX_FILTER + 1];
	size_t selected;      // the index of a row of the table, or LISTING_NONE
	LIST(size_t) callees; // the rows whose callers the user has asked for; the last one's are shown
};

struct listed_rows {
	struct tally_row *items; // copies; among callers, both counts are of the calls to the callee
	size_t count, capacity;
};

const struct tally_table *listing_table(const struct listing *listing, const struct tally *tally);
// NULL unless callers are shown.
const struct tally_row *listing_callee(const struct listing *listing, const struct tally *tally);
// The caller frees the list.
struct listed_rows listing_rows(const struct listing *listing, const struct tally *tally);
// The selected row's place among `rows`; their count if it is not there.
size_t listing_position(const struct listing *listing, const struct listed_rows *rows);
// In any letter case. `text` may be NULL.
bool listing_filter_matches(const struct listing *listing, const char *text);

void listing_move(struct listing *listing, const struct tally *tally, int steps);
// Shows the callers of the selected row, or else of the first.
void listing_enter(struct listing *listing, const struct tally *tally);
// Undoes the last listing_enter, or else clears the filter and the selection.
void listing_leave(struct listing *listing);
// For when the table is another, or is empty again.
void listing_forget_rows(struct listing *listing);
