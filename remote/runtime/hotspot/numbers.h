// numbers.h: the numbers of one to five bytes (UNSIGNED5) in which the JVM packs lines and scopes.
#pragma once

#include "base/cursor.h"

#define MF_JVM_LONGEST_NUMBER 5

// `version` is the JDK's. From 20 on, every byte is one more, so that none is zero.
static inline uint32_t mf_jvm_next_number(struct mf_cursor *cursor, unsigned version)
{
	enum { FIRST_WITHOUT_ZEROS = 20, BITS_IN_EACH = 6, LEAST_THAT_GOES_ON = 256 - (1 << BITS_IN_EACH) };
	unsigned bias = version >= FIRST_WITHOUT_ZEROS;
	uint32_t number = 0;
	for (unsigned i = 0; i < MF_JVM_LONGEST_NUMBER; i++) {
		uint32_t byte = mf_cursor_byte(cursor);
		number += (byte - bias) << (BITS_IN_EACH * i);
		if (byte < LEAST_THAT_GOES_ON)
			break;
	}
	return number;
}

// The lowest bit is the sign. The result wraps around, and is meant to be added.
static inline uint32_t mf_jvm_next_difference(struct mf_cursor *cursor, unsigned version)
{
	uint32_t number = mf_jvm_next_number(cursor, version);
	return number >> 1 ^ -(number & 1);
}
