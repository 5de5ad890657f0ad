// literals.h: numbers and strings, spelled as Python's repr does.
#pragma once

#include "base/util.h"

// A text that grows. A zeroed one is empty, and its `text` is NULL until something is spelled; free that with free().
// When memory runs out, what does not fit is dropped.
struct mf_spelling {
	char *text;
	size_t size, length;
	size_t max_string; // in characters
};

void mf_spell(struct mf_spelling *out, const char *text);
MF_PRINTF(2) void mf_spell_format(struct mf_spelling *out, const char *format, ...);

// As many 30-bit digits as make Python's own limit of 4,300 decimal digits.
#define MF_MAX_INTEGER_DIGITS 476
#define MF_INTEGER_DIGIT_BITS 30

// `digits` has the least significant digit first, and is overwritten.
void mf_spell_integer(struct mf_spelling *out, uint32_t *digits, size_t count, bool is_negative);
void mf_spell_float(struct mf_spelling *out, double value);
void mf_spell_complex(struct mf_spelling *out, double real, double imaginary);
// The number of the fewest digits that is nearer to `value` than to either neighbour. A neighbour that is not finite
// counts as being as far away as the other.
double mf_simplest_near(double value, double one_neighbour, double other_neighbour);
// In quotes. `width` is the size of a code point, or 0 for raw bytes.
void mf_spell_string(struct mf_spelling *out, const unsigned char *contents, size_t size, size_t width);
// After a string: how many characters are left out, if any are.
void mf_spell_rest(struct mf_spelling *out, uint64_t count);

#define MF_MAX_UTF8_LENGTH 4
// Gives the length.
size_t mf_encode_utf8(uint32_t point, char *out);
