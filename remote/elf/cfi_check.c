#include "elf/cfi_check.h"

#include "arch/registers.h"
#include "base/cursor.h"
#include "base/util.h"

#include <dwarf.h>

#define PRIMARY_OPCODE_MASK 0xc0
#define CIE_VERSION_WITH_BYTE_COLUMN 1
#define LAST_CIE_VERSION 3 // version 4 has more fields, and is rewritten as version 3
// libunwind ignores any further letters.
#define MAX_AUGMENTATION_LETTERS 4
// The function signs with the second key, or tags its stack.
#define LETTERS_WITHOUT_DATA "BG"

static struct mf_cursor consume_block(struct mf_cursor *cursor, uint64_t size)
{
	cursor->failed |= size > cursor->size - cursor->position;
	struct mf_cursor block = { cursor->data + cursor->position, cursor->failed ? 0 : size, 0, cursor->failed };
	cursor->position += block.size;
	return block;
}

static void skip_pointer(struct mf_cursor *cursor, unsigned encoding)
{
	cursor->failed |= (encoding & MF_POINTER_BASE_MASK) == DW_EH_PE_aligned;
	mf_cfi_read_pointer(cursor, encoding);
}

// An operand is written as:
//   1 2 4 8  that many bytes     n  a LEB128 number        r  a register that libunwind does not check
//   p        an address          e  an expression
// NULL stands for what is refused.

static const char *operands_of_operation(uint8_t operation)
{
	switch (operation) {
	case DW_OP_const1u:
	case DW_OP_const1s:
	case DW_OP_pick:
	case DW_OP_deref_size:
		return "1";
	case DW_OP_const2u:
	case DW_OP_const2s:
		return "2";
	case DW_OP_const4u:
	case DW_OP_const4s:
		return "4";
	case DW_OP_addr:
	case DW_OP_const8u:
	case DW_OP_const8s:
		return "8";
	case DW_OP_constu:
	case DW_OP_consts:
	case DW_OP_plus_uconst:
	case DW_OP_regx:
	case DW_OP_breg0 ... DW_OP_breg31:
		return "n";
	case DW_OP_bregx:
		return "nn";
	case DW_OP_deref:
	case DW_OP_dup ... DW_OP_over:
	case DW_OP_swap ... DW_OP_rot:
	case DW_OP_abs ... DW_OP_and:
	case DW_OP_minus ... DW_OP_plus:
	case DW_OP_shl ... DW_OP_xor:
	case DW_OP_eq ... DW_OP_ne:
	case DW_OP_lit0 ... DW_OP_reg31:
	case DW_OP_nop:
		return "";
	default: // branches and division among them
		return NULL;
	}
}

static const char *operands_of_instruction(uint8_t instruction)
{
	switch (instruction & PRIMARY_OPCODE_MASK ? instruction & PRIMARY_OPCODE_MASK : instruction) {
	case DW_CFA_nop:
	case DW_CFA_advance_loc:
	case DW_CFA_restore:
	case DW_CFA_remember_state:
	case DW_CFA_restore_state:
		return "";
	case DW_CFA_set_loc:
		return "p";
	case DW_CFA_advance_loc1:
		return "1";
	case DW_CFA_advance_loc2:
		return "2";
	case DW_CFA_advance_loc4:
		return "4";
	case DW_CFA_offset:
	case DW_CFA_restore_extended:
	case DW_CFA_undefined:
	case DW_CFA_same_value:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
	case DW_CFA_GNU_args_size:
		return "n";
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
	case DW_CFA_GNU_negative_offset_extended:
		return "nn";
	case DW_CFA_register:
		return "nr";
	case DW_CFA_def_cfa_expression:
		return "e";
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		return "ne";
	default:
		return NULL;
	}
}

// libunwind before 1.8 fails on these instructions, and the walk strips every return address anyway. A table's bytes
// are always our own copy.
static void blank_signing(unsigned char *instruction)
{
	enum { NEGATE_SIGNED_STATE_WITH_PC = 0x2c, NEGATE_SIGNED_STATE = 0x2d };
	if (MF_SIGNS_RETURN_ADDRESSES &&
	    (*instruction == NEGATE_SIGNED_STATE || *instruction == NEGATE_SIGNED_STATE_WITH_PC))
		*instruction = DW_CFA_nop;
}

struct cie {
	bool has_data; // augmentation data, which the CIE's FDEs then have too
	unsigned encoding;
	struct mf_fde_traits traits;
};

static void note_cfa_change(struct mf_cursor instruction, struct mf_fde_traits *traits)
{
	uint8_t opcode = mf_cursor_byte(&instruction);
	traits->cfa_changes += opcode >= DW_CFA_def_cfa && opcode <= DW_CFA_def_cfa_expression;
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_register)
		traits->counts_from_fp |= mf_cursor_leb128(&instruction) == MF_FP;
}

// NOLINTNEXTLINE(misc-no-recursion): an expression holds no other.
static bool check_program(struct mf_cursor program, const char *(*operands_of)(uint8_t opcode), struct cie *cie)
{
	while (!program.failed && !mf_cursor_at_end(&program)) {
		if (operands_of == operands_of_instruction) {
			blank_signing((unsigned char *)program.data + program.position);
			note_cfa_change(program, &cie->traits);
		}
		const char *operand = operands_of(mf_cursor_byte(&program));
		if (!operand)
			return false;
		for (; *operand; operand++) {
			if (*operand == 'p') {
				skip_pointer(&program, cie->encoding);
				continue;
			}
			if (*operand >= '1' && *operand <= '8') {
				consume_block(&program, (uint64_t)(*operand - '0'));
				continue;
			}
			uint64_t number = mf_cursor_leb128(&program);
			if ((*operand == 'r' && number >= MF_REGISTER_COUNT) ||
			    (*operand == 'e' &&
			     !check_program(consume_block(&program, number), operands_of_operation, cie)))
				return false;
		}
	}
	return !program.failed;
}

// The body of an entry, after its length field.
static struct mf_cursor entry_at(const struct mf_cfi *table, uint64_t offset)
{
	struct mf_cursor all = { .data = table->bytes, .size = table->size };
	consume_block(&all, offset);
	return consume_block(&all, mf_cursor_unsigned(&all, sizeof(uint32_t)));
}

// libunwind assumes that the instructions start after the augmentation data that it knows, whatever size the
// entry gives for that data.
static bool check_cie(struct mf_cursor entry, struct cie *ret)
{
	consume_block(&entry, sizeof(uint32_t)); // its id
	uint8_t version = mf_cursor_byte(&entry);
	const char *letters = mf_cursor_string(&entry);
	mf_cursor_leb128(&entry); // the unit of code
	mf_cursor_leb128(&entry); // and of data
	uint64_t return_column =
		version == CIE_VERSION_WITH_BYTE_COLUMN ? mf_cursor_byte(&entry) : mf_cursor_leb128(&entry);
	*ret = (struct cie){ .has_data = letters[0] == 'z', .encoding = DW_EH_PE_absptr };
	struct mf_cursor data = consume_block(&entry, ret->has_data ? mf_cursor_leb128(&entry) : 0);
	for (size_t i = ret->has_data; i < MAX_AUGMENTATION_LETTERS && letters[i]; i++) {
		if (letters[i] == 'R')
			ret->encoding = mf_cursor_byte(&data);
		else if (letters[i] == 'P')
			skip_pointer(&data, mf_cursor_byte(&data));
		else if (letters[i] == 'L')
			mf_cursor_byte(&data);
		else if (MF_SIGNS_RETURN_ADDRESSES && strchr(LETTERS_WITHOUT_DATA, letters[i]))
			break; // as libunwind does at a letter that it does not know
		else if (letters[i] != 'S')
			return false;
	}
	ret->traits = (struct mf_fde_traits){ .return_column = (unsigned)return_column,
					      .is_signal_frame = strchr(letters, 'S') };
	return version <= LAST_CIE_VERSION && return_column < MF_REGISTER_COUNT && !data.failed &&
	       mf_cursor_at_end(&data) && check_program(entry, operands_of_instruction, ret);
}

bool mf_fde_is_harmless(const struct mf_cfi *table, const struct mf_fde *fde, struct mf_fde_traits *ret)
{
	struct mf_cursor entry = entry_at(table, fde->offset);
	uint64_t cie_offset = fde->offset + sizeof(uint32_t) - (uint64_t)mf_cursor_signed(&entry, sizeof(int32_t));
	struct cie cie;
	if (!check_cie(entry_at(table, cie_offset), &cie))
		return false;
	skip_pointer(&entry, cie.encoding); // the start of its code
	skip_pointer(&entry, cie.encoding); // and the size
	consume_block(&entry, cie.has_data ? mf_cursor_leb128(&entry) : 0);
	cie.traits.cfa_changes = 0;
	bool is_harmless = check_program(entry, operands_of_instruction, &cie);
	*ret = cie.traits;
	return is_harmless;
}
