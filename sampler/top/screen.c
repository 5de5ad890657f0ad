#include "top/screen.h"

#include "common/colours.h"
#include "common/labels.h"
#include "common/text.h"

#include <curses.h>
#include <string.h>

enum { TITLE_LINE, SUMMARY_LINE, CODE_LINE, INTERPRETER_LINE, HEADING_LINE = 5, FIRST_ROW_LINE };
enum { KIND_COLUMN = 27, NAME_COLUMN = 32 };

#define DEFAULT_COLOUR (-1)
#define NAME_SHARE 0.5 // of the columns to the right of the numbers

void screen_prepare_colours(void)
{
	static const short colours[CATEGORIES] = {
		[CATEGORY_PYTHON] = COLOR_CYAN,	  [CATEGORY_INTERPRETER] = COLOR_MAGENTA,
		[CATEGORY_NATIVE] = COLOR_YELLOW, [CATEGORY_JIT] = COLOR_GREEN,
		[CATEGORY_SYSTEM] = COLOR_YELLOW, [CATEGORY_GAP] = COLOR_RED,
		[CATEGORY_ROOT] = DEFAULT_COLOUR,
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

static void draw_row(const struct screen *screen, int line, const struct tally_row *row)
{
	double per_sample = PERCENT / (double)screen->tally.split.samples;
	put_line(line, A_NORMAL,
		 alloc_format("%5.1f%%  %5.1f%%  %8.2fs", (double)row->own * per_sample,
			      (double)row->total * per_sample,
			      (double)(screen->sorts_by_total || screen->shows_threads ? row->total : row->own) /
				      screen->rate));
	enum category category = row->frame->function->category;
	attr_t look = (attr_t)COLOR_PAIR(category + 1);
	struct mf_frame labelled = frame_for_labels(row->frame);
	if (category != CATEGORY_ROOT)
		put(line, KIND_COLUMN, COLS, look, TEXT_CUT_END, alloc_copy(label_kind(&labelled)));
	const char *name = row->frame->function->name;
	put(line, NAME_COLUMN, location_column() - NAME_COLUMN - 1, look, TEXT_CUT_END,
	    alloc_copy(row->thread_name ? row->thread_name : name));
	put(line, location_column(), COLS, A_NORMAL, TEXT_CUT_START,
	    row->thread_name ? alloc_copy(name) : location_of(row->frame));
}

static void draw_table(const struct screen *screen)
{
	unsigned kind = (screen->by_line ? TALLY_BY_LINE : 0) | (screen->python_only ? TALLY_PYTHON_ONLY : 0);
	const struct tally_table *table = &screen->tally.tables[screen->shows_threads ? TALLY_THREADS : kind];
	bool by_total = screen->sorts_by_total || screen->shows_threads;
	put(HEADING_LINE, location_column(), COLS, A_NORMAL, TEXT_CUT_END,
	    alloc_copy(screen->shows_threads ? "id" : "where"));
	put_bar(HEADING_LINE,
		alloc_format("%6s  %6s  %9s       %s", screen->shows_threads ? "GIL" : "own", "total",
			     by_total ? "total s" : "own s", screen->shows_threads ? "thread" : "function"));
	LIST(struct tally_row) rows = { 0 };
	EACH(row, &table->rows)
		list_push(&rows, *row);
	list_sort(&rows, by_total ? compare_total : compare_own);
	for (int i = 0; (size_t)i < rows.count && FIRST_ROW_LINE + i < LINES - 1; i++)
		draw_row(screen, FIRST_ROW_LINE + i, &rows.items[i]);
	list_free(&rows);
}

void screen_draw(const struct screen *screen)
{
	if (!screen->title)
		return;
	const struct tally *tally = &screen->tally;
	erase();
	put_line(TITLE_LINE, A_BOLD, alloc_copy(screen->title));
	put_line(SUMMARY_LINE, A_NORMAL, alloc_format("%s%s", screen->is_paused ? "PAUSED  " : "", screen->summary));
	if (tally->split.has_python && screen->has_native_frames)
		put_line(CODE_LINE, A_NORMAL, split_describe_code(&tally->split));
	char *interpreter = split_describe_interpreter(&tally->split);
	put_line(INTERPRETER_LINE, A_NORMAL,
		 alloc_format("Threads: %zu%s%s", tally->tables[TALLY_THREADS].rows.count, *interpreter ? "; " : "",
			      interpreter));
	free(interpreter);
	draw_table(screen);
	put_bar(LINES - 1,
		alloc_format(" q quit  s sort  l %s  n %s  t %s  p %s  r reset",
			     screen->by_line ? "functions" : "lines", screen->python_only ? "native on" : "native off",
			     screen->shows_threads ? "code" : "threads", screen->is_paused ? "go on" : "pause"));
	refresh();
}
