#include "runtime/literals.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define REPLACEMENT_CHARACTER 0xfffd
#define MAX_CODE_POINT 0x10ffff
// Python keeps each byte of a file name that is not UTF-8 as one of these surrogates.
#define FIRST_ESCAPED_BYTE 0xdc80
#define LAST_ESCAPED_BYTE 0xdcff
#define FIRST_SURROGATE 0xd800
#define LAST_SURROGATE 0xdfff

// For `length` more bytes, and a NUL.
static bool make_room(struct mf_spelling *out, size_t length)
{
	enum { LEAST_ROOM = 512 };
	if (length < out->size - out->length)
		return true;
	size_t size = 2 * (out->length + length) + LEAST_ROOM;
	char *text = mf_malloc(size);
	if (!text)
		return false;
	*(char *)mempcpy(text, out->text ? out->text : "", out->length) = '\0';
	free(out->text);
	out->text = text;
	out->size = size;
	return true;
}

static void spell_bytes(struct mf_spelling *out, const void *bytes, size_t length)
{
	if (!make_room(out, length))
		return;
	*(char *)mempcpy(out->text + out->length, bytes, length) = '\0';
	out->length += length;
}

void mf_spell(struct mf_spelling *out, const char *text)
{
	spell_bytes(out, text, strlen(text));
}

void mf_spell_format(struct mf_spelling *out, const char *format, ...)
{
	// The first try gives the length.
	for (size_t length = 0; make_room(out, length);) {
		va_list arguments;
		va_start(arguments, format);
		int result = vsnprintf(out->text + out->length, out->size - out->length, format, arguments);
		va_end(arguments);
		length = (size_t)MF_MAX(result, 0);
		if (length < out->size - out->length) {
			out->length += length;
			return;
		}
	}
}

void mf_spell_integer(struct mf_spelling *out, uint32_t *digits, size_t count, bool is_negative)
{
	enum { BILLION = 1000000000 };
	uint32_t groups[2 * MF_MAX_INTEGER_DIGITS]; // of nine decimal digits
	size_t used = 0;
	do {
		uint64_t rest = 0;
		for (size_t i = count; i-- > 0;) {
			rest = (rest << MF_INTEGER_DIGIT_BITS) + digits[i] % (1U << MF_INTEGER_DIGIT_BITS);
			digits[i] = (uint32_t)(rest / BILLION);
			rest %= BILLION;
		}
		groups[used++] = (uint32_t)rest;
		while (count && !digits[count - 1])
			count--;
	} while (count && used < MF_COUNT(groups));
	mf_spell_format(out, "%s%u", is_negative ? "-" : "", groups[--used]);
	while (used)
		mf_spell_format(out, "%09u", groups[--used]);
}

// The fewest digits that give the number again. The locale's decimal point is left out. Gives the exponent.
static int shortest_digits(double value, char digits[DBL_DECIMAL_DIG + 1])
{
	char text[2 * DBL_DECIMAL_DIG];
	for (int precision = 0; precision < DBL_DECIMAL_DIG; precision++) {
		snprintf(text, sizeof text, "%.*e", precision, value);
		if (strtod(text, NULL) == value)
			break;
		// More numbers round down to a power of two than up to it, so the nearest digits may miss the value
		// where the next higher digits do not.
		char *last = strchr(text, 'e') - 1;
		if (*last < '9' && (++*last, strtod(text, NULL) == value))
			break;
	}
	const char *at = text;
	for (; *at != 'e'; at++)
		if (*at >= '0' && *at <= '9')
			*digits++ = *at;
	*digits = '\0';
	return (int)strtol(at + 1, NULL, 10);
}

static void spell_real(struct mf_spelling *out, double value, const char *after_whole)
{
	enum { LEAST_PLAIN_EXPONENT = -4, MOST_PLAIN_EXPONENT = 15 };
	static const char zeros[] = "0000000000000000";
	mf_spell(out, signbit(value) && !isnan(value) ? "-" : "");
	if (!isfinite(value)) {
		mf_spell(out, isnan(value) ? "nan" : "inf");
		return;
	}
	char digits[DBL_DECIMAL_DIG + 1] = "";
	int exponent = shortest_digits(signbit(value) ? -value : value, digits);
	int whole = exponent + 1;
	int count = (int)strlen(digits);
	if (exponent < LEAST_PLAIN_EXPONENT || exponent > MOST_PLAIN_EXPONENT)
		mf_spell_format(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, exponent);
	else if (whole <= 0)
		mf_spell_format(out, "0.%.*s%s", -whole, zeros, digits);
	else if (whole >= count)
		mf_spell_format(out, "%s%.*s%s", digits, whole - count, zeros, after_whole);
	else
		mf_spell_format(out, "%.*s.%s", whole, digits, digits + whole);
}

void mf_spell_float(struct mf_spelling *out, double value)
{
	spell_real(out, value, ".0");
}

void mf_spell_complex(struct mf_spelling *out, double real, double imaginary)
{
	bool has_real = real != 0 || signbit(real);
	if (has_real) {
		mf_spell(out, "(");
		spell_real(out, real, "");
		mf_spell(out, signbit(imaginary) && !isnan(imaginary) ? "" : "+");
	}
	spell_real(out, imaginary, "");
	mf_spell(out, has_real ? "j)" : "j");
}

double mf_simplest_near(double value, double one_neighbour, double other_neighbour)
{
	if (!isfinite(value) || value == 0)
		return value;
	other_neighbour = isfinite(other_neighbour) ? other_neighbour : value + (value - one_neighbour);
	double low = (value + MF_MIN(one_neighbour, other_neighbour)) / 2;
	double high = (value + MF_MAX(one_neighbour, other_neighbour)) / 2;
	char text[2 * DBL_DECIMAL_DIG];
	for (int precision = 0; precision < DBL_DECIMAL_DIG; precision++) {
		snprintf(text, sizeof text, "%.*e", precision, value);
		double rounded = strtod(text, NULL);
		if (rounded > low && rounded < high)
			return rounded;
	}
	return value;
}

size_t mf_encode_utf8(uint32_t point, char *out)
{
	enum { PAYLOAD_BITS = 6, PAYLOAD = 0x3f, CONTINUATION = 0x80 };
	static const uint32_t limits[MF_MAX_UTF8_LENGTH] = { 0x7f, 0x7ff, 0xffff, MAX_CODE_POINT };
	static const unsigned char leads[MF_MAX_UTF8_LENGTH] = { 0, 0xc0, 0xe0, 0xf0 };
	if (point >= FIRST_ESCAPED_BYTE && point <= LAST_ESCAPED_BYTE) {
		*out = (char)point;
		return 1;
	}
	if (!point || point > MAX_CODE_POINT || (point >= FIRST_SURROGATE && point <= LAST_SURROGATE))
		point = REPLACEMENT_CHARACTER;
	size_t last = 0;
	while (last < MF_MAX_UTF8_LENGTH - 1 && point > limits[last])
		last++;
	for (size_t i = last; i > 0; i--, point >>= PAYLOAD_BITS)
		out[i] = (char)(CONTINUATION | (point & PAYLOAD));
	out[0] = (char)(leads[last] | point);
	return last + 1;
}

// Not printable: controls, spaces, format characters, surrogates and private use. Python also escapes
// what is not yet assigned.
static bool is_printable(uint32_t point)
{
	static const uint32_t others[][2] = {
		{ 0, 0x1f },	    { 0x7f, 0xa0 },	  { 0xad, 0xad },	{ 0x600, 0x605 },
		{ 0x61c, 0x61c },   { 0x6dd, 0x6dd },	  { 0x70f, 0x70f },	{ 0x1680, 0x1680 },
		{ 0x180e, 0x180e }, { 0x2000, 0x200f },	  { 0x2028, 0x202f },	{ 0x205f, 0x206f },
		{ 0x3000, 0x3000 }, { 0xd800, 0xf8ff },	  { 0xfeff, 0xfeff },	{ 0xfff0, 0xfffb },
		{ 0xfffe, 0xffff }, { 0x1d173, 0x1d17a }, { 0x40000, 0xe00ff }, { 0xe01f0, UINT32_MAX },
	};
	size_t i = 0;
	while (point > others[i][1])
		i++;
	return point < others[i][0];
}

static void spell_character(struct mf_spelling *out, uint32_t point, uint32_t quote, bool is_byte)
{
	char text[MF_MAX_UTF8_LENGTH + 1] = "";
	if (point == '\t' || point == '\n' || point == '\r') {
		mf_spell(out, point == '\t' ? "\\t" : point == '\n' ? "\\n" : "\\r");
	} else if (is_printable(point) && !(is_byte && point > INT8_MAX)) {
		mf_spell(out, point == quote || point == '\\' ? "\\" : "");
		mf_encode_utf8(point, text);
		mf_spell(out, text);
	} else {
		mf_spell_format(out,
				point <= UINT8_MAX  ? "\\x%02x" :
				point <= UINT16_MAX ? "\\u%04x" :
						      "\\U%08x",
				point);
	}
}

static uint32_t point_at(const unsigned char *contents, size_t step)
{
	uint32_t point = 0;
	memcpy(&point, contents, step);
	return point;
}

static bool has_point(const unsigned char *contents, size_t size, size_t step, char point)
{
	if (step == 1)
		return memchr(contents, point, size);
	for (size_t at = 0; at < size; at += step)
		if (point_at(contents + at, step) == (uint32_t)point)
			return true;
	return false;
}

// How many of the first bytes are ASCII that needs no escape.
static size_t count_plain(const unsigned char *bytes, size_t size, unsigned char quote)
{
	size_t count = 0;
	while (count < size && bytes[count] >= ' ' && bytes[count] <= '~' && bytes[count] != quote &&
	       bytes[count] != '\\')
		count++;
	return count;
}

void mf_spell_string(struct mf_spelling *out, const unsigned char *contents, size_t size, size_t width)
{
	size_t step = width ? width : 1;
	const char *quote = has_point(contents, size, step, '\'') && !has_point(contents, size, step, '"') ? "\"" : "'";
	mf_spell(out, quote);
	for (size_t at = 0; at < size;) {
		// The process is held meanwhile, so plain text is copied in runs.
		size_t plain = step == 1 ? count_plain(contents + at, size - at, (unsigned char)*quote) : 0;
		if (plain)
			spell_bytes(out, contents + at, plain);
		else
			spell_character(out, point_at(contents + at, step), (unsigned char)*quote, !width);
		at += plain ? plain : step;
	}
	mf_spell(out, quote);
}

void mf_spell_rest(struct mf_spelling *out, uint64_t count)
{
	if (count)
		mf_spell_format(out, "... (%" PRIu64 " more)", count);
}
