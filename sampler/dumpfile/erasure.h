// erasure.h: a Reed-Solomon code. Each byte position of `count` blocks gives the values of one polynomial over
// GF(256). Further values of the polynomial are spare blocks, and any `count` different blocks give all the others.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct erasure_blocks {
	const uint8_t *bytes;	// the blocks, one after another
	const uint8_t *numbers; // of the blocks, all different
	size_t count, block_size;
};

// Fills `ret` with the block that has this number.
void erasure_compute(const struct erasure_blocks *known, uint8_t number, uint8_t *ret);
