#include "common/text.h"

#include <stdbool.h>
#include <stdint.h>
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

	int size = 0; // the number of leading ones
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

// Those that a terminal acts on, or that break or reorder a line.
static bool is_control(uint32_t point)
{
	enum { DELETE = 0x7f, LAST_C1 = 0x9f };
	enum {
		LINE_SEPARATOR = 0x2028,
		RIGHT_TO_LEFT_OVERRIDE = 0x202e,
		FIRST_ISOLATE = 0x2066,
		LAST_ISOLATE = 0x2069
	};
	return point < ' ' || (point >= DELETE && point <= LAST_C1) ||
	       (point >= LINE_SEPARATOR && point <= RIGHT_TO_LEFT_OVERRIDE) ||
	       (point >= FIRST_ISOLATE && point <= LAST_ISOLATE);
}

int text_print(FILE *stream, const char *text)
{
	int width = 0;
	for (struct character next; *text; text += next.size) {
		next = decode(text);
		if (next.point == NOT_UTF8 || is_control(next.point)) {
			for (int i = 0; stream && i < next.size; i++)
				fprintf(stream, "\\x%02x", (unsigned char)text[i]);
			width += next.size * ESCAPE_WIDTH;
			continue;
		}
		if (stream)
			fwrite_unlocked(text, 1, (size_t)next.size, stream);
		int columns = wcwidth((wchar_t)next.point);
		width += columns < 0 ? 1 : columns;
	}
	return width;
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
