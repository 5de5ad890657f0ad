#include "top/listing.h"

#include <string.h>

const struct tally_table *listing_table(const struct listing *listing, const struct tally *tally)
{
	unsigned kind = (listing->by_line ? TALLY_BY_LINE : 0) | (listing->python_only ? TALLY_PYTHON_ONLY : 0);
	return &tally->tables[listing->shows_threads ? TALLY_THREADS : kind];
}

const struct tally_row *listing_callee(const struct listing *listing, const struct tally *tally)
{
	size_t count = listing->callees.count;
	return count ? &listing_table(listing, tally)->rows.items[listing->callees.items[count - 1]] : NULL;
}

static int compare_own(const void *left, const void *right)
{
	const struct tally_row *a = left;
	const struct tally_row *b = right;
	if (a->own != b->own)
		return COMPARE(b->own, a->own);
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->frame->index, b->frame->index);
}

static int compare_total(const void *left, const void *right)
{
	int order = COMPARE(((const struct tally_row *)right)->total, ((const struct tally_row *)left)->total);
	return order ? order : compare_own(left, right);
}

bool listing_filter_matches(const struct listing *listing, const char *text)
{
	return !*listing->filter || (text && strcasestr(text, listing->filter));
}

static bool passes(const struct listing *listing, const struct tally_row *row)
{
	const struct function *function = row->frame->function;
	return listing_filter_matches(listing, function->name) ||
	       listing_filter_matches(listing, function_origin(function)) ||
	       listing_filter_matches(listing, row->thread_name);
}

// The filter has served to find the callee, and would hide most of its callers.
struct listed_rows listing_rows(const struct listing *listing, const struct tally *tally)
{
	const struct tally_table *table = listing_table(listing, tally);
	const struct tally_row *callee = listing_callee(listing, tally);
	struct listed_rows rows = { 0 };
	if (callee) {
		EACH(call, &table->calls)
			if ((*call)->callee == callee->frame->index)
				list_push(&rows, ((struct tally_row){ table->rows.items[(*call)->caller].frame,
								      (*call)->own, .total = (*call)->total }));
	} else {
		EACH(row, &table->rows)
			if (passes(listing, row))
				list_push(&rows, *row);
	}
	list_sort(&rows, listing->sorts_by_total || listing->shows_threads || callee ? compare_total : compare_own);
	return rows;
}

size_t listing_position(const struct listing *listing, const struct listed_rows *rows)
{
	size_t position = 0;
	while (position < rows->count && rows->items[position].frame->index != listing->selected)
		position++;
	return position;
}

void listing_move(struct listing *listing, const struct tally *tally, int steps)
{
	struct listed_rows rows = listing_rows(listing, tally);
	size_t position = listing_position(listing, &rows);
	ssize_t wanted = position < rows.count ? (ssize_t)position + steps : 0;
	if (rows.count)
		listing->selected = rows.items[MIN((size_t)MAX(wanted, 0), rows.count - 1)].frame->index;
	list_free(&rows);
}

void listing_enter(struct listing *listing, const struct tally *tally)
{
	listing->selected = listing->shows_threads ? LISTING_NONE : listing->selected;
	struct listed_rows rows = listing_rows(listing, tally);
	size_t position = listing_position(listing, &rows);
	if (rows.count && !listing->shows_threads) {
		list_push(&listing->callees, rows.items[position < rows.count ? position : 0].frame->index);
		listing->selected = LISTING_NONE;
	}
	list_free(&rows);
}

void listing_leave(struct listing *listing)
{
	if (listing->callees.count) {
		listing->selected = listing->callees.items[--listing->callees.count];
		return;
	}
	listing->selected = LISTING_NONE;
	*listing->filter = '\0';
}

void listing_forget_rows(struct listing *listing)
{
	listing->selected = LISTING_NONE;
	list_free(&listing->callees);
}
