#include "dumpfile/piece.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

// Base64 spells three bytes as four digits.
#define BYTES_PER_WORD 3
#define DIGITS_PER_WORD 4
#define DIGIT_BITS 6
#define DIGIT_MASK 0x3f
#define DIGIT_COUNT 320
#define QUOTE(number) #number
#define WIDTH(number) QUOTE(number)

_Static_assert(DIGIT_COUNT *BYTES_PER_WORD == PIECE_DATA_SIZE * DIGITS_PER_WORD, "the data needs no padding");

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

size_t piece_block_count(size_t compressed_size)
{
	return howmany(compressed_size, PIECE_DATA_SIZE);
}

size_t piece_blocks_in_group(size_t compressed_size, size_t group)
{
	size_t count = piece_block_count(compressed_size);
	return group * GROUP_BLOCKS < count ? MIN(count - group * GROUP_BLOCKS, GROUP_BLOCKS) : 0;
}

static uint32_t checksum(const struct piece *piece)
{
	char heading[sizeof "4294967295 ffffffffffffffff 4294967295 "];
	int size = snprintf(heading, sizeof heading, "%" PRIu32 " %016" PRIx64 " %" PRIu32 " ", piece->number,
			    piece->dump, piece->size);
	return (uint32_t)crc32(crc32(0, (const Bytef *)heading, (uInt)size), piece->data, PIECE_DATA_SIZE);
}

static void encode(const uint8_t *data, char *digits)
{
	uint32_t bits = 0;
	for (int i = 0, bit_count = 0; i < PIECE_DATA_SIZE; i++) {
		bits = bits << CHAR_BIT | data[i];
		for (bit_count += CHAR_BIT; bit_count >= DIGIT_BITS; bit_count -= DIGIT_BITS)
			*digits++ = alphabet[bits >> (bit_count - DIGIT_BITS) & DIGIT_MASK];
	}
}

static bool decode(const char *digits, uint8_t *data)
{
	uint32_t bits = 0;
	for (int i = 0, bit_count = 0; i < DIGIT_COUNT; i++) {
		const char *digit = digits[i] ? strchr(alphabet, digits[i]) : NULL;
		if (!digit)
			return false;
		bits = bits << DIGIT_BITS | (uint32_t)(digit - alphabet);
		for (bit_count += DIGIT_BITS; bit_count >= CHAR_BIT; bit_count -= CHAR_BIT)
			*data++ = (uint8_t)(bits >> (bit_count - CHAR_BIT));
	}
	return true;
}

void piece_print(FILE *stream, const struct piece *piece)
{
	char digits[DIGIT_COUNT + 1] = "";
	encode(piece->data, digits);
	fprintf(stream,
		"{\"piece\": %" PRIu32 ", \"of\": \"%016" PRIx64 "\", \"size\": %" PRIu32
		", \"data\": \"%s\", \"crc\": \"%08" PRIx32 "\"}\n",
		piece->number, piece->dump, piece->size, digits, checksum(piece));
}

bool piece_parse(const char *text, struct piece *ret)
{
	char digits[DIGIT_COUNT + 1] = "";
	uint32_t claimed = 0;
	int end = 0;
	// NOLINTNEXTLINE(cert-err34-c): the widths keep each number within its type
	sscanf(text,
	       "{ \"piece\": %9" SCNu32 ", \"of\": \"%16" SCNx64 "\", \"size\": %9" SCNu32
	       ", \"data\": \"%" WIDTH(DIGIT_COUNT) "c\", \"crc\": \"%8" SCNx32 "\" }%n",
	       &ret->number, &ret->dump, &ret->size, digits, &claimed, &end);
	return end && decode(digits, ret->data) && checksum(ret) == claimed;
}
