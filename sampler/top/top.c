#include "top/top.h"

#include "common/labels.h"
#include "top/screen.h"

#include <curses.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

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

static void catch_up(struct top *top)
{
	if (top->is_outdated)
		tally_clear(&top->screen.tally);
	top->is_outdated = false;
	struct screen *screen = &top->screen;
	struct profile *news = top->source.take_news(top->source.arg);
	tally_add(&screen->tally, news);
	screen->rate = news->rate;
	screen->has_native_frames = !news->python_only;
	free(screen->title);
	free(screen->summary);
	screen->title = profile_title(news);
	screen->summary = alloc_format("%.0f s at %g Hz, mode %s; %" PRIu64 " samples shown, %" PRIu64 " ticks missed",
				       news->stats.seconds, screen->rate, label_mode(news->mode),
				       screen->tally.split.samples, news->stats.total.troubles[TROUBLE_MISSED]);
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

static void reset(struct top *top)
{
	catch_up(top);
	tally_clear(&top->screen.tally);
}

static void handle_key(struct top *top, int key)
{
	struct screen *screen = &top->screen;
	screen->sorts_by_total ^= key == 's';
	screen->by_line ^= key == 'l';
	screen->python_only ^= key == 'n';
	screen->shows_threads ^= key == 't';
	screen->is_paused ^= key == 'p' || key == ' ';
	if (key == 'r')
		reset(top);
}

bool top_handle_keys(struct top *top)
{
	for (int key; (key = getch()) != ERR; handle_key(top, key))
		if (key == 'q')
			return false;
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
	tally_clear(&top->screen.tally);
	free(top->screen.title);
	free(top->screen.summary);
	free(top);
}
