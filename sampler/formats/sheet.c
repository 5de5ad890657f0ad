#include "formats/sheet.h"

#include "common/colours.h"
#include "common/draft.h"
#include "common/text.h"

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_COLUMNS = 80, DEFAULT_ROWS = 24, LEAST_COLUMNS = 20 };
enum { ROWS_KEPT_FREE = 2 }; // for the command above, and the prompt below
enum { INDENT = 8 };

static const char left_out[] = "(cut to fit the screen; a pipe or a file gets all of it)";
static const char warning_left_out[] = "(cut to fit the screen, a WARNING too; a pipe or a file gets all of it)";

struct sheet sheet_open(FILE *stream)
{
	struct sheet sheet = { .stream = stream };
	struct winsize size = { 0 };
	if (fileno(stream) >= 0 && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0) {
		sheet.columns = size.ws_col ? MAX(size.ws_col, LEAST_COLUMNS) : DEFAULT_COLUMNS;
		sheet.rows = size.ws_row ? size.ws_row : DEFAULT_ROWS;
		sheet.is_coloured = !colour_is_refused();
	}
	return sheet;
}

void sheet_start_section(struct sheet *sheet, unsigned rank, size_t least, size_t plenty)
{
	list_push(&sheet->sections, ((struct sheet_section){ rank, least, .plenty = plenty }));
}

static void add_line(struct sheet *sheet, char *escaped, bool is_bold)
{
	int height = 1;
	for (char *next = escaped; (next = strchr(next, '\n')); next++)
		height++;
	list_push(&sheet->sections.items[sheet->sections.count - 1].lines,
		  ((struct sheet_line){ escaped, is_bold, height }));
}

// Breaks between words, from `column` on. A word that is wider than the screen is cut.
static void print_wrapped(FILE *stream, const struct sheet *sheet, const char *text, int column, int indent)
{
	for (size_t spaces; *text; text += spaces + strcspn(text + spaces, " ")) {
		spaces = strspn(text, " ");
		char *word = alloc_format("%.*s", (int)strcspn(text + spaces, " "), text + spaces);
		char *fitted = text_fit(word, sheet->columns - indent, TEXT_CUT_END);
		if (column > indent && column + (int)spaces + text_print(NULL, fitted) > sheet->columns) {
			fprintf(stream, "\n%*s", indent, "");
			column = indent;
		} else {
			column += fprintf(stream, "%*s", (int)spaces, "");
		}
		column += text_print(stream, fitted);
		free(fitted);
		free(word);
	}
}

// Frees the text.
static char *lay_out(const struct sheet *sheet, const char *above, char *text)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	fputs(above, stream);
	if (sheet->columns)
		print_wrapped(stream, sheet, text, 0, 2);
	else
		text_print(stream, text);
	char *escaped = draft_end(&draft);
	free(text);
	return escaped;
}

void sheet_add_prose(struct sheet *sheet, char *text)
{
	if (*text)
		add_line(sheet, lay_out(sheet, "", text), false);
	else
		free(text);
}

void sheet_add_heading(struct sheet *sheet, char *text)
{
	add_line(sheet, lay_out(sheet, "\n", text), true);
}

void sheet_add_row(struct sheet *sheet, char *text)
{
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
	add_line(sheet, sheet->columns ? text_fit(text, sheet->columns, TEXT_CUT_END) : text_escape(text), false);
	free(text);
}

void sheet_add_title(struct sheet *sheet, char *text)
{
	for (char *path = text;
	     sheet->columns && text_print(NULL, text) > sheet->columns && (path = strstr(path, " /"));) {
		path++;
		const char *slash = memrchr(path, '/', strcspn(path, " "));
		memmove(path, slash + 1, strlen(slash + 1) + 1);
	}
	sheet_add_row(sheet, text);
}

void sheet_add_hanging(struct sheet *sheet, char *start, char *rest)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	char *fitted = text_fit(start, sheet->columns ? sheet->columns : INT_MAX, TEXT_CUT_END);
	int width = text_print(stream, fitted);
	if (sheet->columns)
		print_wrapped(stream, sheet, rest, width, width > sheet->columns / 3 ? INDENT : width);
	else
		text_print(stream, rest);
	char *text = draft_end(&draft);
	add_line(sheet, text, false);
	free(fitted);
	free(start);
	free(rest);
}

void sheet_add_warning(struct sheet *sheet, unsigned rank, const char *warning, bool is_minor)
{
	sheet_start_section(sheet, rank, 1, 1);
	sheet->sections.items[sheet->sections.count - 1].is_warning = !is_minor;
	sheet_add_prose(sheet, alloc_format("Warning: %s", warning));
}

char *sheet_pad(const char *text, int width)
{
	char *escaped = text_escape(text);
	char *padded = alloc_format("%s%*s", escaped, MAX(width - text_print(NULL, escaped), 0), "");
	free(escaped);
	return padded;
}

char *sheet_spell_suspect(const struct suspect *suspect, bool has_two_shares, int name_width, int location_width)
{
	char *name = sheet_pad(suspect->function, name_width);
	char *location = sheet_pad(suspect->location, location_width);
	char *text = has_two_shares ? alloc_format("%3.0f%%  %3.0f%%  %s  %s  ", suspect->share, suspect->sampled_share,
						   name, location) :
				      alloc_format("%3.0f%%  %s  %s  ", suspect->share, name, location);
	free(name);
	free(location);
	return text;
}

void sheet_widen(int *width, const char *text, int most)
{
	int needed = text_print(NULL, text);
	if (needed > *width && needed <= most)
		*width = needed;
}

// Shows the section's first `count` lines if there is room for them. False if that adds nothing.
static bool grow(struct sheet_section *section, size_t count, int *room)
{
	int height = 0;
	count = MIN(count, section->lines.count);
	for (size_t i = section->shown; i < count; i++)
		height += section->lines.items[i].height;
	if (!height || height > *room)
		return false;
	*room -= height;
	section->shown = count;
	return true;
}

// Of the first rank, a part is better than nothing.
static void give_least(struct sheet_section *section, int *room)
{
	size_t count = section->least;
	while (!grow(section, count, room) && !section->rank && count > 1)
		count--;
}

static bool grow_each_by_one(struct sheet *sheet, bool beyond_plenty, int *room)
{
	bool has_grown = false;
	EACH(section, &sheet->sections)
		if (section->shown && (beyond_plenty || section->shown < section->plenty))
			has_grown |= grow(section, section->shown + 1, room);
	return has_grown;
}

// Each rank gets plenty before the next gets anything, apart from the first two, which hold what must not be missed.
static bool share_out(struct sheet *sheet, int room)
{
	unsigned last_rank = 0;
	EACH(section, &sheet->sections) {
		section->shown = 0;
		last_rank = MAX(last_rank, section->rank);
	}
	for (unsigned rank = 0; rank <= last_rank; rank++) {
		EACH(section, &sheet->sections)
			if (section->rank == rank)
				give_least(section, &room);
		while (rank && grow_each_by_one(sheet, false, &room))
			continue;
	}
	while (grow_each_by_one(sheet, true, &room))
		continue;
	bool is_whole = true;
	EACH(section, &sheet->sections)
		is_whole &= section->shown == section->lines.count;
	return is_whole;
}

void sheet_finish(struct sheet *sheet)
{
	int room = sheet->rows ? MAX(sheet->rows - ROWS_KEPT_FREE, 2) : INT_MAX;
	bool is_whole = !sheet->rows || share_out(sheet, room);
	if (!is_whole)
		share_out(sheet, room - 1);
	bool lacks_warning = false;
	EACH(section, &sheet->sections) {
		lacks_warning |= section->is_warning && !section->shown;
		for (size_t i = 0; i < section->lines.count; i++) {
			const struct sheet_line *line = &section->lines.items[i];
			if (!sheet->rows || i < section->shown) {
				colour_start(sheet->stream, sheet->is_coloured && line->is_bold, COLOUR_BOLD);
				fputs(line->text, sheet->stream);
				colour_end(sheet->stream, sheet->is_coloured && line->is_bold);
				fputc('\n', sheet->stream);
			}
			free(line->text);
		}
		list_free(&section->lines);
	}
	list_free(&sheet->sections);
	if (!is_whole)
		fprintf(sheet->stream, "%.*s\n", sheet->columns, lacks_warning ? warning_left_out : left_out);
}
