// opcodes.h: the instructions that move the stack pointer or the pc, as mf_decode gives them.
#pragma once

#include "arch/cpu.h"

#include <stdbool.h>

enum {
	MF_OP_PUSH_REGISTER = 0x50,
	MF_OP_POP_REGISTER = 0x58,
	MF_OP_PUSH_32 = 0x68,
	MF_OP_PUSH_8 = 0x6a,
	MF_OP_SHORT_BRANCH = 0x70,
	MF_OP_ARITHMETIC_32 = 0x81,
	MF_OP_ARITHMETIC_8 = 0x83,
	MF_OP_MOVE_TO_OPERAND = 0x89,
	MF_OP_MOVE_TO_REG = 0x8b,
	MF_OP_LOAD_ADDRESS = 0x8d,
	MF_OP_POP_OPERAND = 0x8f,
	MF_OP_PUSH_FLAGS = 0x9c,
	MF_OP_POP_FLAGS = 0x9d,
	MF_OP_SET_REGISTER = 0xb8,
	MF_OP_RETURN = 0xc3,
	MF_OP_MOVE_CONSTANT = 0xc7,
	MF_OP_LEAVE = 0xc9,
	MF_OP_BREAKPOINT = 0xcc,
	MF_OP_CALL = 0xe8,
	MF_OP_JUMP = 0xe9,
	MF_OP_SHORT_JUMP = 0xeb,
	MF_OP_HALT = 0xf4,
	MF_OP_INDIRECT = 0xff,
};
enum { MF_OP_0F_UNDEFINED = 0x0b, MF_OP_0F_BRANCH = 0x80 };
// Bits of an opcode. The last sends an arithmetic result to `reg`.
enum { MF_OP_REGISTER_BITS = 0x07, MF_OP_CONDITION_BITS = 0x0f, MF_OP_TO_REG = 0x02 };

// In `reg`: of MF_OP_ARITHMETIC_8 and _32, and of MF_OP_INDIRECT.
enum { MF_OPERATION_ADD = 0, MF_OPERATION_AND = 4, MF_OPERATION_SUBTRACT = 5, MF_OPERATION_COMPARE = 7 };
enum { MF_OPERATION_CALL = 2, MF_OPERATION_JUMP = 4, MF_OPERATION_PUSH = 6 };

// Whether it is add, or, adc, sbb, and, sub or xor. The opcodes of cmp, which writes nothing, come next.
static inline bool mf_is_arithmetic(unsigned opcode)
{
	const unsigned first_compare = 0x38;
	return opcode < first_compare;
}

static inline unsigned mf_register_encoded_as(unsigned encoded)
{
	static const uint8_t low[] = { MF_RAX, MF_RCX, MF_RDX, MF_RBX, MF_RSP, MF_RBP, MF_RSI, MF_RDI };
	return encoded < sizeof low ? low[encoded] : encoded;
}
