#include "top/screen.h"

#include "common/colours.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/sheet.h"

#include <curses.h>
#include <string.h>

enum { TITLE_LINE, SUMMARY_LINE, FIRST_REMARK_LINE };
enum { SECONDS_COLUMN = 16, KIND_COLUMN = 27, NAME_COLUMN = 32 };

#define DEFAULT_COLOUR (-1)
#define PART_FOR_SUSPECTS 5 // they get one line in so many
#define WIDEST_SUSPECT 28   // name or location
#define NAME_SHARE 0.5	    // of the columns to the right of the numbers

void screen_prepare_colours(void)
{
	static const short colours[CATEGORIES] = {
		[CATEGORY_PYTHON] = COLOR_CYAN,	    [CATEGORY_INTERPRETER] = COLOR_MAGENTA,
		[CATEGORY_NATIVE] = COLOR_YELLOW,   [CATEGORY_JIT] = COLOR_GREEN,
		[CATEGORY_SYSTEM] = COLOR_YELLOW,   [CATEGORY_GAP] = COLOR_RED,
		[CATEGORY_ROOT] = DEFAULT_COLOUR,   [CATEGORY_LANGUAGE] = COLOR_BLUE,
		[CATEGORY_MACHINE] = COLOR_MAGENTA,
	};
	if (colour_is_refused() || start_color() == ERR || use_default_colors() == ERR)
		return;
	for (int category = 0; category < CATEGORIES; category++)
		init_pair((short)(category + 1), colours[category], DEFAULT_COLOUR);
}

// Frees the text.
static void put(int line, int column, int width, attr_t look, enum text_cut cut, char *text)
{
	width = width < COLS - column ? width : COLS - column;
	if (width > 0 && move(line, column) != ERR) {
		char *fitted = text_fit(text, width, cut);
		attr_set(look, (short)PAIR_NUMBER((int)look), NULL);
		addstr(fitted);
		free(fitted);
	}
	free(text);
}

static void put_line(int line, attr_t look, char *text)
{
	put(line, 0, COLS, look, TEXT_CUT_END, text);
}

static void put_bar(int line, char *text)
{
	put_line(line, A_NORMAL, text);
	mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

static char *location_of(const struct frame *frame)
{
	const struct function *function = frame->function;
	if (!frame->line || !function->file)
		return alloc_copy(function->is_nameless ? "" : function_origin(function));
	return alloc_format("%s:%s%d", function->file, frame->flags & MF_FRAME_LINE_APPROXIMATE ? "~" : "",
			    frame->line);
}

static int location_column(void)
{
	return NAME_COLUMN + (int)((COLS - NAME_COLUMN) * NAME_SHARE);
}

static bool is_by_total(const struct listing *listing)
{
	return listing->sorts_by_total || listing->shows_threads || listing->callees.count;
}

static void draw_row(const struct screen *screen, int line, const struct tally_row *row)
{
	const struct split *split = &screen->tally.split;
	double seconds = (double)(is_by_total(&screen->listing) ? row->total : row->own) * screen->sample_seconds;
	put_line(line, A_NORMAL,
		 alloc_format("%5.1f%%  %5.1f%%", split_share(split, row->own), split_share(split, row->total)));
	if (screen->sample_seconds > 0)
		put(line, SECONDS_COLUMN, COLS, A_NORMAL, TEXT_CUT_END, alloc_format("%8.2fs", seconds));
	enum category category = row->frame->function->category;
	attr_t look = (attr_t)COLOR_PAIR(category + 1);
	struct mf_frame labelled = frame_for_labels(row->frame);
	if (category != CATEGORY_ROOT)
		put(line, KIND_COLUMN, NAME_COLUMN - KIND_COLUMN - 1, look, TEXT_CUT_END,
		    alloc_copy(label_kind(&labelled)));
	const char *name = row->frame->function->name;
	put(line, NAME_COLUMN, location_column() - NAME_COLUMN - 1, look, TEXT_CUT_END,
	    alloc_copy(row->thread_name ? row->thread_name : name));
	put(line, location_column(), COLS, A_NORMAL, TEXT_CUT_START,
	    row->thread_name ? alloc_copy(name) : location_of(row->frame));
}

static void draw_heading(const struct screen *screen, int line)
{
	const struct listing *listing = &screen->listing;
	const struct tally_row *callee = listing_callee(listing, &screen->tally);
	if (!callee)
		put(line, location_column(), COLS, A_NORMAL, TEXT_CUT_END,
		    alloc_copy(listing->shows_threads ? "id" : "where"));
	put_bar(line, alloc_format("%6s  %6s  %9s       %s%s", listing->shows_threads ? "GIL" : "own", "total",
				   is_by_total(listing) ? "total s" : "own s",
				   callee		  ? "callers of " :
				   listing->shows_threads ? "thread" :
							    "function (Enter: its callers)",
				   callee ? callee->frame->function->name : ""));
}

// The table scrolls so that the selected row is on the screen.
static void draw_table(const struct screen *screen, int line)
{
	draw_heading(screen, line++);
	struct listed_rows rows = listing_rows(&screen->listing, &screen->tally);
	size_t room = (size_t)MAX(LINES - 1 - line, 1);
	size_t selected = listing_position(&screen->listing, &rows);
	size_t first = selected < rows.count && selected >= room ? selected + 1 - room : 0;
	for (size_t i = first; i < rows.count && line < LINES - 1; i++, line++) {
		draw_row(screen, line, &rows.items[i]);
		if (i == selected)
			mvchgat(line, 0, -1, A_REVERSE | A_BOLD, 0, NULL);
	}
	list_free(&rows);
}

// The following give the next free line.

static int draw_remark(int line, const char *text)
{
	if (!text || !*text)
		return line;
	put_line(line, A_NORMAL, alloc_copy(text));
	return line + 1;
}

static int draw_remarks(const struct screen *screen, int line)
{
	char *const *remarks = screen->digest.remarks;
	if (screen->has_split && split_has_runtime(&screen->tally.split))
		put_line(line++, A_NORMAL, split_describe_code(&screen->tally.split));
	for (size_t i = DIGEST_STALLS; i < DIGEST_REMARKS; i++)
		line = draw_remark(line, remarks[i]);
	return line;
}

static int draw_suspects(const struct screen *screen, int line, const struct suspects *suspects, size_t most)
{
	const struct listing *listing = &screen->listing;
	LIST(const struct suspect *) shown = { 0 };
	int name_width = 0;
	int location_width = 0;
	EACH(suspect, suspects) {
		if (shown.count == most || !(listing_filter_matches(listing, suspect->function) ||
					     listing_filter_matches(listing, suspect->location) ||
					     listing_filter_matches(listing, suspect->activity)))
			continue;
		list_push(&shown, suspect);
		sheet_widen(&name_width, suspect->function, WIDEST_SUSPECT);
		sheet_widen(&location_width, suspect->location, WIDEST_SUSPECT);
	}
	bool has_two_shares = suspects_have_two_shares(suspects, &screen->digest.findings);
	if (has_two_shares)
		put_line(line++, A_NORMAL, alloc_format("busy  %4s", label_mode(screen->digest.findings.mode)));
	EACH(suspect, &shown) {
		char *start = sheet_spell_suspect(*suspect, has_two_shares, name_width, location_width);
		put_line(line++, A_NORMAL, alloc_format("%s%s", start, (*suspect)->activity));
		free(start);
	}
	list_free(&shown);
	return line;
}

static int draw_digest(const struct screen *screen, int line)
{
	const struct digest *digest = &screen->digest;
	const char *load = digest->remarks[DIGEST_LOAD];
	size_t most = (size_t)(screen->shows_causes_only ? MAX(LINES - line - 2, 0) : LINES / PART_FOR_SUSPECTS);
	put_line(line++, A_BOLD,
		 alloc_format("Threads: %zu%s%s", screen->tally.tables[TALLY_THREADS].rows.count,
			      load && *load ? ". " : "", load ? load : ""));
	line = draw_suspects(screen, line, &digest->threads, digest->tasks.count ? (most + 1) / 2 : most);
	return draw_suspects(screen, draw_remark(line, digest->remarks[DIGEST_TASKS]), &digest->tasks, (most + 1) / 2);
}

static char *describe_keys(const struct screen *screen)
{
	const struct listing *listing = &screen->listing;
	if (screen->is_typing)
		return alloc_format(" Filter: %s_   (Enter keeps it, Esc clears it)", listing->filter);
	if (listing->callees.count)
		return alloc_copy(" q quit  Up/Down choose  Enter its callers  Esc back");
	return alloc_format(" q quit  / %s%s  c %s  s sort  l %s  n %s  t %s%s", *listing->filter ? "is " : "filter",
			    listing->filter, screen->shows_causes_only ? "table" : "causes",
			    listing->by_line ? "functions" : "lines", listing->python_only ? "native on" : "native off",
			    listing->shows_threads ? "code" : "threads",
			    screen->is_still  ? "" :
			    screen->is_paused ? "  p go on  r reset" :
						"  p pause  r reset");
}

void screen_draw(const struct screen *screen)
{
	if (!screen->title)
		return;
	erase();
	put_line(TITLE_LINE, A_BOLD, alloc_copy(screen->title));
	put_line(SUMMARY_LINE, A_NORMAL, alloc_format("%s%s", screen->is_paused ? "PAUSED  " : "", screen->summary));
	int line = draw_digest(screen, draw_remarks(screen, FIRST_REMARK_LINE));
	if (!screen->shows_causes_only)
		draw_table(screen, line);
	move(LINES - 1, 0);
	clrtoeol();
	put_bar(LINES - 1, describe_keys(screen));
	refresh();
}
