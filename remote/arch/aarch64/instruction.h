// instruction.h: decodes the instructions that stack frames, calls and addresses depend on.
#pragma once

#include "arch/cpu.h"

#include <stdbool.h>

#define MF_INSTRUCTION_SIZE UINT64_C(4)
#define MF_SVC UINT32_C(0xd4000001)

enum mf_operation {
	MF_OP_OTHER,
	MF_OP_HINT, // nop, a branch's landing pad, or the signing or check of x30
	MF_OP_TRAP,
	MF_OP_CALL,	     // to `value`
	MF_OP_CALL_REGISTER, // to `base`
	MF_OP_JUMP,
	MF_OP_JUMP_REGISTER,
	MF_OP_BRANCH, // to `value`, on a condition
	MF_OP_RETURN,
	MF_OP_ADDRESS,	    // first = value, by adr or adrp
	MF_OP_CONSTANT,	    // first = value
	MF_OP_ADD,	    // first = base + value
	MF_OP_ADD_REGISTER, // first = base + second * value, which is 1 or -1
	MF_OP_LOAD,	    // first, and second from the next word, at base + value
	MF_OP_STORE,
};

// For a register that is not used, reads as zero, or is not a general one of 64 bits.
#define MF_NO_REGISTER MF_REGISTER_COUNT

struct mf_decoded {
	enum mf_operation operation;
	unsigned first, second, base; // for MF_OP_OTHER, `first` is the register that may be written
	int64_t value;
	int64_t writeback;	    // what a load or store adds to `base` afterwards
	mf_register_mask clobbered; // other registers that get a value which these fields do not tell
};

static inline unsigned mf_field(uint32_t instruction, unsigned lowest, unsigned width)
{
	return instruction >> lowest & ((1U << width) - 1);
}

// `address` is where the instruction stands.
struct mf_decoded mf_decode(uint32_t instruction, uint64_t address);

static inline bool mf_changes_flow(enum mf_operation operation)
{
	return operation >= MF_OP_TRAP && operation <= MF_OP_RETURN;
}

// Whether the instruction gives the register a new value, other than by a call or a writeback.
bool mf_writes_register(const struct mf_decoded *instruction, unsigned number);
