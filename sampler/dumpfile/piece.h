// piece.h: a short line of JSON that carries a part of a compressed dump. docs/launchers.md describes the format.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
	// Gives lines of about 400 bytes. Slurm's cuts, 1,024 bytes apart, then spoil fewer than half of the lines.
	PIECE_DATA_SIZE = 240,
	// A dump's blocks are grouped. A group has a spare piece for each block and a few more, which small groups
	// need.
	GROUP_BLOCKS = 32,
	GROUP_EXTRA_SPARES = 4,
	GROUP_PIECES = 2 * GROUP_BLOCKS + GROUP_EXTRA_SPARES,
};

struct piece {
	uint32_t number; // GROUP_PIECES times the group, plus the number within the group
	uint64_t dump;	 // the same in all pieces of a dump
	uint32_t size;	 // of the compressed dump
	uint8_t data[PIECE_DATA_SIZE];
};

size_t piece_block_count(size_t compressed_size);
// 0 for a group beyond the last.
size_t piece_blocks_in_group(size_t compressed_size, size_t group);

void piece_print(FILE *stream, const struct piece *piece);
// Returns false unless the text is a whole piece with the right checksum.
bool piece_parse(const char *text, struct piece *ret);
