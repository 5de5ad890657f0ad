#include "dumpfile/erasure.h"

#include <string.h>

#define FIELD_SIZE 256
#define PERIOD (FIELD_SIZE - 1) // of the powers of 2
#define FIELD_POLYNOMIAL 0x11d

// A product is the power of a sum of two logarithms, so `powers` holds two periods.
static uint8_t powers[2 * PERIOD], logarithms[FIELD_SIZE];

static void fill_tables(void)
{
	unsigned power = 1;
	for (unsigned exponent = 0; exponent < PERIOD; exponent++) {
		powers[exponent] = powers[exponent + PERIOD] = (uint8_t)power;
		logarithms[power] = (uint8_t)exponent;
		power = 2 * power < FIELD_SIZE ? 2 * power : 2 * power ^ FIELD_POLYNOMIAL;
	}
}

// Of the known block `index` in Lagrange's formula. In this field, ^ both adds and subtracts.
static unsigned logarithm_of_weight(const struct erasure_blocks *known, size_t index, uint8_t number)
{
	unsigned sum = 0;
	for (size_t other = 0; other < known->count; other++) {
		if (other == index)
			continue;
		sum += logarithms[number ^ known->numbers[other]];
		sum += PERIOD - (unsigned)logarithms[known->numbers[index] ^ known->numbers[other]];
	}
	return sum % PERIOD;
}

void erasure_compute(const struct erasure_blocks *known, uint8_t number, uint8_t *ret)
{
	size_t size = known->block_size;
	const uint8_t *same = memchr(known->numbers, number, known->count);
	if (same) {
		memcpy(ret, known->bytes + (size_t)(same - known->numbers) * size, size);
		return;
	}
	if (!powers[0])
		fill_tables();
	memset(ret, 0, size);
	for (size_t index = 0; index < known->count; index++) {
		const uint8_t *block = known->bytes + index * size;
		const uint8_t *weighted = powers + logarithm_of_weight(known, index, number);
		for (size_t i = 0; i < size; i++)
			ret[i] ^= block[i] ? weighted[logarithms[block[i]]] : 0;
	}
}
