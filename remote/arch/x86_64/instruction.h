// instruction.h: finds where an instruction ends, and splits it into the fields that stack frames depend on.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MF_LONGEST_INSTRUCTION 15

enum mf_opcode_map { MF_MAP_ONE_BYTE, MF_MAP_0F, MF_MAP_0F38, MF_MAP_0F3A, MF_MAP_OTHER };

struct mf_decoded {
	size_t length;
	enum mf_opcode_map map; // MF_MAP_OTHER for every vector instruction
	uint8_t opcode;
	bool is_wide; // REX.W
	// Registers are numbered as in the encoding, with their REX bits.
	unsigned opcode_register; // the register in the opcode's low bits
	bool has_operands;	  // a ModRM byte
	unsigned reg;
	unsigned operand; // the other register, or the base of an address
	bool operand_is_register;
	bool operand_is_offset; // the address is no more than that base and the displacement
	int64_t displacement, immediate;
};

enum { MF_ENCODED_RSP = 4, MF_ENCODED_RBP = 5 };

// False if the bytes end first, or start no instruction of 64-bit mode.
bool mf_decode(const unsigned char *bytes, size_t size, struct mf_decoded *ret);
