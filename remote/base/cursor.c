#include "base/cursor.h"

#include <limits.h>
#include <string.h>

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
