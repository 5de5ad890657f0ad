// sheet.h: sections of text, which a file gets whole, and a terminal as far as they fit on its screen.
#pragma once

#include "analysis/suspects.h"

struct sheet_line {
	char *text; // escaped
	bool is_bold;
	int height; // on the screen
};

struct sheet_section {
	unsigned rank; // sections of a lower rank get room first
	size_t least;  // lines, without which the section is left out
	size_t plenty; // lines, beyond which it grows only once all others have as much
	size_t shown;
	bool is_warning; // that the user has to hear of, even if it does not fit
	LIST(struct sheet_line) lines;
};

struct sheet {
	FILE *stream;
	int columns, rows; // 0 unless the stream is a terminal
	bool is_coloured;
	LIST(struct sheet_section) sections;
};

struct sheet sheet_open(FILE *stream);
// The lines that follow belong to the new section.
void sheet_start_section(struct sheet *sheet, unsigned rank, size_t least, size_t plenty);
// These free the text, which need not be escaped. On a terminal, prose wraps, and a row of a table is cut.
void sheet_add_prose(struct sheet *sheet, char *text);
void sheet_add_row(struct sheet *sheet, char *text);
// A row with a command line, whose paths lose their directories if it does not fit.
void sheet_add_title(struct sheet *sheet, char *text);
// Prose of which the start is in columns. On a terminal, the rest goes under that if it does not fit beside it.
void sheet_add_hanging(struct sheet *sheet, char *start, char *rest);
// A blank line, and the text. The two count as one line of the section.
void sheet_add_heading(struct sheet *sheet, char *text);
// A section of its own, so that a long one that does not fit costs no other its place.
void sheet_add_warning(struct sheet *sheet, unsigned rank, const char *warning, bool is_minor);
// Writes and frees the sheet.
void sheet_finish(struct sheet *sheet);

// For a column: the escaped text, with spaces up to `width`. To be freed.
char *sheet_pad(const char *text, int width);
// " 49%  slow  views.py:18  ", which the suspect's activity is to follow. To be freed.
char *sheet_spell_suspect(const struct suspect *suspect, bool has_two_shares, int name_width, int location_width);
// Widens a column for the text, unless that is wider than `most`: one long name must not push all other rows aside.
void sheet_widen(int *width, const char *text, int most);
