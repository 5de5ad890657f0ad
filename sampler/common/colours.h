// colours.h: colour on a terminal.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// Parameters of the terminal's escape sequence for colour.
#define COLOUR_BOLD "1"
#define COLOUR_FAINT "2"
#define COLOUR_ALARM "1;31"
#define COLOUR_RED "31"
#define COLOUR_GREEN "32"
#define COLOUR_YELLOW "33"
#define COLOUR_BRIGHT_BLUE "94"
#define COLOUR_MAGENTA "35"
#define COLOUR_CYAN "36"

static inline bool colour_is_refused(void)
{
	const char *refusal = getenv("NO_COLOR");
	return refusal && *refusal;
}

static inline void colour_start(FILE *stream, bool coloured, const char *colour)
{
	if (coloured)
		fprintf(stream, "\033[%sm", colour);
}

static inline void colour_end(FILE *stream, bool coloured)
{
	colour_start(stream, coloured, "0");
}
