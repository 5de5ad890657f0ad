#include "common/text.h"

#include "common/alloc.h"
#include "common/draft.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define NOT_UTF8 UINT32_MAX
#define ESCAPE_WIDTH 4 // \xNN

struct character {
	uint32_t point;
	int size;
};

static struct character decode(const char *text)
{
	enum { PAYLOAD_BITS = 6, PAYLOAD = 0x3f, CONTINUATION = 0x80, MAX_SIZE = 4 };
	enum { FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff, MAX_POINT = 0x10ffff };
	static const uint32_t least[MAX_SIZE + 1] = { 0, 0, 0x80, 0x800, 0x10000 };
	const struct character invalid = { NOT_UTF8, 1 };
	const unsigned char *bytes = (const unsigned char *)text;
	if (bytes[0] < CONTINUATION)
		return (struct character){ bytes[0], 1 };

	int size = 0; // in bytes: the number of leading 1 bits in the first byte
	while (size <= MAX_SIZE && bytes[0] << size & CONTINUATION)
		size++;
	if (size < 2 || size > MAX_SIZE)
		return invalid;
	uint32_t point = bytes[0] & (UINT8_MAX >> size);
	for (int i = 1; i < size; i++) {
		if ((bytes[i] & ~PAYLOAD) != CONTINUATION)
			return invalid;
		point = point << PAYLOAD_BITS | (bytes[i] & PAYLOAD);
	}
	if (point < least[size] || point > MAX_POINT || (point >= FIRST_SURROGATE && point <= LAST_SURROGATE))
		return invalid;
	return (struct character){ point, size };
}

// Characters that a terminal acts on, that break or reorder a line, or that XML forbids.
static bool is_control(uint32_t point)
{
	enum { DELETE = 0x7f, LAST_C1 = 0x9f, REVERSED_BYTE_ORDER_MARK = 0xfffe, NOT_A_CHARACTER = 0xffff };
	enum {
		LINE_SEPARATOR = 0x2028,
		RIGHT_TO_LEFT_OVERRIDE = 0x202e,
		FIRST_ISOLATE = 0x2066,
		LAST_ISOLATE = 0x2069
	};
	return point < ' ' || point == REVERSED_BYTE_ORDER_MARK || point == NOT_A_CHARACTER ||
	       (point >= DELETE && point <= LAST_C1) || (point >= LINE_SEPARATOR && point <= RIGHT_TO_LEFT_OVERRIDE) ||
	       (point >= FIRST_ISOLATE && point <= LAST_ISOLATE);
}

static bool needs_escape(struct character character)
{
	return character.point == NOT_UTF8 || is_control(character.point);
}

static int width_of(struct character character)
{
	if (needs_escape(character))
		return character.size * ESCAPE_WIDTH;
	int columns = wcwidth((wchar_t)character.point);
	return columns < 0 ? 1 : columns;
}

static int print_within(FILE *stream, const char *text, int most)
{
	// Most texts are printable ASCII throughout, which goes out in one piece.
	int width = 0;
	while (width < most && text[width] >= ' ' && text[width] <= '~')
		width++;
	if (stream)
		fwrite_unlocked(text, 1, (size_t)width, stream);
	text += width;
	for (struct character next; *text && width_of(next = decode(text)) <= most - width; text += next.size) {
		width += width_of(next);
		for (int i = 0; stream && needs_escape(next) && i < next.size; i++)
			fprintf(stream, "\\x%02x", (unsigned char)text[i]);
		if (stream && !needs_escape(next))
			fwrite_unlocked(text, 1, (size_t)next.size, stream);
	}
	return width;
}

int text_print(FILE *stream, const char *text)
{
	return print_within(stream, text, INT_MAX);
}

int text_compare(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

void text_put_and_free(FILE *stream, char *text)
{
	fputs(text, stream);
	free(text);
}

char *text_fit(const char *text, int most, enum text_cut cut)
{
	static const char ellipsis[] = "..";
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	int width = text_print(NULL, text);
	int room = most - (int)strlen(ellipsis);
	if (width <= most || room <= 0) {
		print_within(stream, text, most);
	} else if (cut == TEXT_CUT_END) {
		print_within(stream, text, room);
		fputs(ellipsis, stream);
	} else {
		for (struct character next; width > room; text += next.size)
			width -= width_of(next = decode(text));
		fputs(ellipsis, stream);
		text_print(stream, text);
	}
	return draft_end(&draft);
}

char *text_escape(const char *text)
{
	return text_fit(text, INT_MAX, TEXT_CUT_END);
}

void text_print_markup(FILE *stream, const char *text)
{
	char *escaped = text_escape(text);
	for (const char *next = escaped; *next; next++) {
		if (strchr("<>&\"'", *next))
			fprintf(stream, "&#%d;", *next);
		else
			fputc_unlocked(*next, stream);
	}
	free(escaped);
}

void text_print_json(FILE *stream, const char *text)
{
	fputc('"', stream);
	for (struct character next; *text; text += next.size) {
		next = decode(text);
		if (next.point == NOT_UTF8)
			fputs("\\ufffd", stream);
		else if (is_control(next.point))
			fprintf(stream, "\\u%04x", next.point);
		else if (next.point == '"' || next.point == '\\')
			fprintf(stream, "\\%c", *text);
		else
			fwrite_unlocked(text, 1, (size_t)next.size, stream);
	}
	fputc('"', stream);
}

bool text_ends_with(const char *text, const char *end)
{
	size_t length = strlen(text);
	return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

bool text_matches_any(const char *text, const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

char *text_join_words(const char *const *words)
{
	struct draft line;
	FILE *stream = draft_begin(&line);
	for (const char *const *word = words; *word; word++)
		fprintf(stream, "%s%s", word == words ? "" : " ", *word);
	return draft_end(&line);
}
