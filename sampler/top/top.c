#include "top/top.h"

#include "common/labels.h"
#include "profile/titles.h"
#include "top/screen.h"

#include <curses.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

enum { ESCAPE = 0x1b, DELETE = 0x7f };

struct top {
	struct screen screen;
	struct top_source source;
	bool is_outdated; // an interval has ended during a pause
	SCREEN *terminal; // NULL until top_start
};

struct top *top_create(struct top_source source)
{
	int problem;
	bool is_known = setupterm(NULL, STDOUT_FILENO, &problem) == OK;
	bool is_able = is_known && cursor_address;
	if (is_known)
		del_curterm(cur_term);
	if (!is_able) {
		cli_say("--top cannot draw on a terminal of type '%s': set TERM to one that is known here, such as xterm",
			getenv("TERM") ? getenv("TERM") : "");
		return NULL;
	}
	struct top *top = alloc_zeroed(1, sizeof *top);
	top->source = source;
	top->screen.is_still = source.is_still;
	top->screen.listing.selected = LISTING_NONE;
	return top;
}

static void never_called(int signal)
{
}

static void restore_terminal(void)
{
	endwin();
}

void top_start(struct top *top)
{
	// The session blocks and reads these signals. Curses would install a handler for each signal without any.
	static const int ours[] = { SIGINT, SIGTERM, SIGTSTP, SIGWINCH };
	sighandler_t previous[COUNT(ours)];
	for (size_t i = 0; i < COUNT(ours); i++)
		previous[i] = signal(ours[i], never_called);
	top->terminal = ALLOC_RETRY(newterm(NULL, stdout, stdin));
	for (size_t i = 0; i < COUNT(ours); i++)
		signal(ours[i], previous[i]);
	alloc_set_last_act(restore_terminal);
	cli_hold_messages();
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(0);
	typeahead(-1);
	curs_set(0);
	screen_prepare_colours();
}

static void forget_counts(struct screen *screen)
{
	tally_clear(&screen->tally);
	digest_clear(&screen->digest);
	listing_forget_rows(&screen->listing);
}

static char *summarize(const struct screen *screen, const struct profile *news)
{
	if (screen->is_still)
		return profile_summary(news);
	return alloc_format("%.0f s at %g Hz, mode %s; %" PRIu64 " samples shown, %" PRIu64 " ticks missed",
			    news->stats.seconds, news->rate, label_mode(news->mode), screen->tally.split.samples,
			    news->stats.total.troubles[TROUBLE_MISSED]);
}

static void catch_up(struct top *top)
{
	if (top->is_outdated)
		forget_counts(&top->screen);
	top->is_outdated = false;
	struct screen *screen = &top->screen;
	struct profile *news = top->source.take_news(top->source.arg);
	tally_add(&screen->tally, news);
	digest_add(&screen->digest, news);
	screen->sample_seconds = profile_sample_seconds(news);
	screen->has_split = news->has_states && !news->python_only;
	free(screen->title);
	free(screen->summary);
	screen->title = profile_title(news);
	screen->summary = summarize(screen, news);
	profile_destroy(news);
}

void top_update(struct top *top)
{
	if (top->screen.is_paused)
		return;
	catch_up(top);
	screen_draw(&top->screen);
}

void top_start_over(struct top *top)
{
	top->is_outdated = true;
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static bool is_backspace(int key)
{
	return key == KEY_BACKSPACE || key == DELETE || key == '\b';
}

static void edit_filter(struct screen *screen, int key)
{
	enum { CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 }; // of UTF-8
	char *filter = screen->listing.filter;
	size_t length = strlen(filter);
	screen->is_typing = !is_enter(key) && key != ESCAPE && key != KEY_UP && key != KEY_DOWN;
	if (key == ESCAPE) {
		length = 0;
	} else if (is_backspace(key)) {
		while (length && (filter[--length] & CONTINUATION_MASK) == CONTINUATION)
			continue;
	} else if (key >= ' ' && key <= UCHAR_MAX && length < LISTING_MAX_FILTER) {
		filter[length++] = (char)key;
	}
	filter[length] = '\0';
}

static void navigate(struct screen *screen, int key)
{
	struct listing *listing = &screen->listing;
	int page = LINES / 2;
	if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE)
		listing_move(listing, &screen->tally, key == KEY_NPAGE ? page : 1);
	else if (key == KEY_UP || key == 'k' || key == KEY_PPAGE)
		listing_move(listing, &screen->tally, key == KEY_PPAGE ? -page : -1);
	else if ((is_enter(key) || key == KEY_RIGHT) && !screen->shows_causes_only)
		listing_enter(listing, &screen->tally);
	else if (key == ESCAPE || key == KEY_LEFT || is_backspace(key))
		listing_leave(listing);
}

static void handle_key(struct top *top, int key)
{
	struct screen *screen = &top->screen;
	struct listing *listing = &screen->listing;
	listing->sorts_by_total ^= key == 's';
	listing->by_line ^= key == 'l';
	listing->python_only ^= key == 'n';
	listing->shows_threads ^= key == 't';
	screen->shows_causes_only ^= key == 'c';
	screen->is_paused ^= (key == 'p' || key == ' ') && !screen->is_still;
	screen->is_typing = key == '/';
	if (key == 'l' || key == 'n' || key == 't' || key == '/')
		listing_forget_rows(listing);
	if (key == 'r' && !screen->is_still) {
		catch_up(top);
		forget_counts(screen);
	}
	navigate(screen, key);
}

bool top_handle_keys(struct top *top)
{
	for (int key; (key = getch()) != ERR;) {
		if (top->screen.is_typing)
			edit_filter(&top->screen, key);
		else if (key == 'q')
			return false;
		else
			handle_key(top, key);
	}
	screen_draw(&top->screen);
	return true;
}

void top_leave_screen(struct top *top)
{
	endwin();
}

void top_redraw(struct top *top)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	clearok(stdscr, true);
	screen_draw(&top->screen);
}

void top_destroy(struct top *top)
{
	if (!top)
		return;
	if (top->terminal) {
		alloc_set_last_act(NULL);
		endwin();
		delscreen(top->terminal);
		cli_release_messages();
	}
	forget_counts(&top->screen);
	free(top->screen.title);
	free(top->screen.summary);
	free(top);
}
