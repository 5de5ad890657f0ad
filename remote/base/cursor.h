// cursor.h: reads untrusted bytes in order. A read past the end sets `failed` and gives zeros, so a parser checks once,
// before using what it read.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mf_cursor {
	const unsigned char *data;
	size_t size, position; // position <= size, always
	bool failed;
};

static inline bool mf_cursor_at_end(const struct mf_cursor *cursor)
{
	return cursor->position == cursor->size;
}

static inline uint8_t mf_cursor_byte(struct mf_cursor *cursor)
{
	if (!mf_cursor_at_end(cursor))
		return cursor->data[cursor->position++];
	cursor->failed = true;
	return 0;
}

// Text that ends in a NUL; "" on failure.
const char *mf_cursor_string(struct mf_cursor *cursor);
// Little-endian integers of 1 to 8 bytes.
uint64_t mf_cursor_unsigned(struct mf_cursor *cursor, size_t width);
int64_t mf_cursor_signed(struct mf_cursor *cursor, size_t width);
// Unsigned, but also serves to skip a signed number.
uint64_t mf_cursor_leb128(struct mf_cursor *cursor);
int64_t mf_cursor_signed_leb128(struct mf_cursor *cursor);
