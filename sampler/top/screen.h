// screen.h: draws the live view.
#pragma once

#include "top/tally.h"

struct screen {
	struct tally tally;
	char *title, *summary; // NULL until there is something to draw
	double rate;
	bool has_native_frames;
	bool by_line, python_only, shows_threads, sorts_by_total, is_paused;
};

// Call after curses has started.
void screen_prepare_colours(void);
void screen_draw(const struct screen *screen);
