// screen.h: draws the live view.
#pragma once

#include "top/digest.h"
#include "top/listing.h"

struct screen {
	struct tally tally;
	struct digest digest;
	struct listing listing;
	char *title, *summary; // NULL until there is something to draw
	double sample_seconds; // 0 if not known
	bool has_split;
	bool is_still; // it shows a saved profile
	bool shows_causes_only, is_paused, is_typing;
};

// Call after curses has started.
void screen_prepare_colours(void);
void screen_draw(const struct screen *screen);
