#include "runtime/linetable.h"

#include "base/cursor.h"

#include <limits.h>

#define LINETABLE_NO_LINE (-128)

// An entry of the location table starts with 1cccclll: its code, and its length minus 1.
#define ENTRY_START 0x80
#define ENTRY_CODE(byte) ((byte) >> 3 & 15)
#define ENTRY_LENGTH(byte) (((byte)&7) + 1)
enum { CODE_ONE_LINE = 10, CODE_NO_COLUMNS = 13, CODE_NO_LOCATION = 15 };

#define VARINT_BITS 6
#define VARINT_MORE 0x40
#define MAX_VARINT_SHIFT 30

// Reads a table as one range of positions after the other.
struct ranges {
	struct mf_cursor table;
	enum mf_line_style style;
	int64_t line;
	int64_t end; // of the last range that was read
	bool has_line;
	int64_t pending_delta; // an lnotab's entry has the end of one range and the line of the next
};

static void end_ranges(struct ranges *ranges, bool has_line)
{
	ranges->end = INT64_MAX;
	ranges->has_line = has_line;
}

static void next_in_lnotab(struct ranges *ranges)
{
	ranges->line += ranges->pending_delta;
	ranges->end += mf_cursor_byte(&ranges->table);
	uint8_t delta = mf_cursor_byte(&ranges->table);
	ranges->pending_delta = ranges->style == MF_LINES_LNOTAB ? (int8_t)delta : delta;
	ranges->has_line = true;
	if (ranges->table.failed)
		end_ranges(ranges, true);
}

static void next_in_linetable(struct ranges *ranges)
{
	ranges->end += mf_cursor_byte(&ranges->table) / MF_UNIT_SIZE;
	int64_t delta = mf_cursor_signed(&ranges->table, 1);
	ranges->has_line = delta != LINETABLE_NO_LINE;
	ranges->line += ranges->has_line ? delta : 0;
	if (ranges->table.failed)
		end_ranges(ranges, false);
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

static void next_in_locations(struct ranges *ranges)
{
	uint8_t byte = 0;
	while (!(byte & ENTRY_START) && !ranges->table.failed)
		byte = mf_cursor_byte(&ranges->table);
	int code = ENTRY_CODE(byte);
	if (code >= CODE_NO_COLUMNS && code != CODE_NO_LOCATION)
		ranges->line += read_signed_varint(&ranges->table);
	else if (code >= CODE_ONE_LINE && code < CODE_NO_COLUMNS)
		ranges->line += code - CODE_ONE_LINE;
	ranges->end += ENTRY_LENGTH(byte);
	ranges->has_line = code != CODE_NO_LOCATION;
	if (ranges->table.failed)
		end_ranges(ranges, false);
}

static int valid_line(int64_t line)
{
	return line > 0 && line <= INT_MAX ? (int)line : 0;
}

// `position` must not be lower than in an earlier call.
static int read_up_to(struct ranges *ranges, int64_t position)
{
	while (position >= ranges->end && ranges->end != INT64_MAX) {
		if (ranges->style == MF_LINES_LOCATIONS)
			next_in_locations(ranges);
		else if (ranges->style == MF_LINES_LINETABLE)
			next_in_linetable(ranges);
		else
			next_in_lnotab(ranges);
	}
	return ranges->has_line ? valid_line(ranges->line) : 0;
}

// An entry for each instruction: its line's distance from the first line, plus 1, and then its columns.
static int64_t search_pypy_linetable(struct mf_cursor *table, int64_t first_line, int64_t position)
{
	for (int64_t left = position / MF_UNIT_SIZE; !table->failed; left--) {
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
	struct ranges ranges = { { .data = table, .size = size }, style, .line = first_line };
	if (position < 0)
		return valid_line(first_line);
	return style == MF_LINES_PYPY_LINETABLE ?
		       valid_line(search_pypy_linetable(&ranges.table, first_line, position)) :
		       read_up_to(&ranges, position);
}

void mf_list_lines(enum mf_line_style style, const unsigned char *table, size_t size, int first_line, int *ret,
		   size_t units)
{
	struct ranges ranges = { { .data = table, .size = size }, style, .line = first_line };
	int64_t unit_size = style == MF_LINES_LNOTAB || style == MF_LINES_UNSIGNED_LNOTAB ? MF_UNIT_SIZE : 1;
	for (size_t unit = 0; unit < units; unit++)
		ret[unit] = read_up_to(&ranges, (int64_t)unit * unit_size);
}
