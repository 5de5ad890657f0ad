#include "runtime/linetable.h"

#include "base/cursor.h"

#include <limits.h>

#define CODE_UNIT_SIZE 2
#define LINETABLE_NO_LINE (-128)

// An entry of the location table starts with 1cccclll: its code, and its length minus 1.
#define ENTRY_START 0x80
#define ENTRY_CODE(byte) ((byte) >> 3 & 15)
#define ENTRY_LENGTH(byte) (((byte)&7) + 1)
enum { CODE_ONE_LINE = 10, CODE_NO_COLUMNS = 13, CODE_NO_LOCATION = 15 };

#define VARINT_BITS 6
#define VARINT_MORE 0x40
#define MAX_VARINT_SHIFT 30

static int64_t search_lnotab(struct mf_cursor *table, bool is_signed, int64_t line, int64_t position)
{
	for (int64_t address = 0;;) {
		address += mf_cursor_byte(table);
		uint8_t delta = mf_cursor_byte(table);
		if (table->failed || address > position)
			return line;
		line += is_signed ? (int8_t)delta : delta;
	}
}

static int64_t search_linetable(struct mf_cursor *table, int64_t line, int64_t position)
{
	for (int64_t end = 0;;) {
		end += mf_cursor_byte(table);
		int64_t delta = mf_cursor_signed(table, 1);
		if (table->failed)
			return 0;
		line += delta == LINETABLE_NO_LINE ? 0 : delta;
		if (position < end / CODE_UNIT_SIZE)
			return delta == LINETABLE_NO_LINE ? 0 : line;
	}
}

static int64_t read_signed_varint(struct mf_cursor *table)
{
	uint64_t value = 0;
	uint8_t byte = VARINT_MORE;
	for (int shift = 0; byte & VARINT_MORE && shift <= MAX_VARINT_SHIFT; shift += VARINT_BITS) {
		byte = mf_cursor_byte(table);
		value |= (uint64_t)(byte & (VARINT_MORE - 1)) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

static int64_t search_locations(struct mf_cursor *table, int64_t line, int64_t position)
{
	for (int64_t end = 0; !mf_cursor_at_end(table);) {
		uint8_t byte = mf_cursor_byte(table);
		if (!(byte & ENTRY_START))
			continue;
		int code = ENTRY_CODE(byte);
		if (code >= CODE_NO_COLUMNS && code != CODE_NO_LOCATION)
			line += read_signed_varint(table);
		else if (code >= CODE_ONE_LINE && code < CODE_NO_COLUMNS)
			line += code - CODE_ONE_LINE;
		end += ENTRY_LENGTH(byte);
		if (position < end)
			return code == CODE_NO_LOCATION || table->failed ? 0 : line;
	}
	return 0;
}

// An entry for each instruction: its line's distance from the first line, plus 1, and then its columns.
static int64_t search_pypy_linetable(struct mf_cursor *table, int64_t first_line, int64_t position)
{
	for (int64_t left = position / CODE_UNIT_SIZE; !table->failed; left--) {
		uint32_t distance = (uint32_t)mf_cursor_leb128(table);
		if (!left)
			return distance ? first_line + (int64_t)distance - 1 : 0;
		if (distance && mf_cursor_byte(table))
			mf_cursor_unsigned(table, 2);
	}
	return 0;
}

int mf_line_at(enum mf_line_style style, const unsigned char *table, size_t size, int first_line, int64_t position)
{
	struct mf_cursor cursor = { .data = table, .size = size };
	int64_t line;
	if (position < 0)
		line = first_line;
	else if (style == MF_LINES_LOCATIONS)
		line = search_locations(&cursor, first_line, position);
	else if (style == MF_LINES_PYPY_LINETABLE)
		line = search_pypy_linetable(&cursor, first_line, position);
	else if (style == MF_LINES_LINETABLE)
		line = search_linetable(&cursor, first_line, position);
	else
		line = search_lnotab(&cursor, style == MF_LINES_LNOTAB, first_line, position);
	return line > 0 && line <= INT_MAX ? (int)line : 0;
}
