#include "base/cursor.h"

#include <limits.h>
#include <string.h>

#define LEB128_BITS 7
#define LEB128_MORE 0x80

uint64_t mf_cursor_unsigned(struct mf_cursor *cursor, size_t width)
{
	uint64_t value = 0;
	if (width > cursor->size - cursor->position) {
		cursor->failed = true;
		return 0;
	}
	memcpy(&value, cursor->data + cursor->position, width);
	cursor->position += width;
	return value;
}

int64_t mf_cursor_signed(struct mf_cursor *cursor, size_t width)
{
	uint64_t sign = UINT64_C(1) << (width * CHAR_BIT - 1);
	return (int64_t)((mf_cursor_unsigned(cursor, width) ^ sign) - sign);
}

uint64_t mf_cursor_leb128(struct mf_cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < sizeof value * CHAR_BIT; shift += LEB128_BITS) {
		uint8_t byte = mf_cursor_byte(cursor);
		value |= (uint64_t)(byte & (LEB128_MORE - 1)) << shift;
		if (!(byte & LEB128_MORE))
			return value;
	}
	cursor->failed = true;
	return 0;
}

int64_t mf_cursor_signed_leb128(struct mf_cursor *cursor)
{
	size_t start = cursor->position;
	uint64_t value = mf_cursor_leb128(cursor);
	size_t bits = (cursor->position - start) * LEB128_BITS;
	uint64_t sign = bits && bits < sizeof value * CHAR_BIT ? UINT64_C(1) << (bits - 1) : 0;
	return (int64_t)((value ^ sign) - sign);
}

const char *mf_cursor_string(struct mf_cursor *cursor)
{
	const unsigned char *start = cursor->data + cursor->position;
	const unsigned char *end = memchr(start, '\0', cursor->size - cursor->position);
	if (!end) {
		cursor->failed = true;
		return "";
	}
	cursor->position += (size_t)(end - start) + 1;
	return (const char *)start;
}
