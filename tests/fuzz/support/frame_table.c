#include "frame_table.h"

#include "arch/registers.h"

#include <dwarf.h>

#define ENCODING (DW_EH_PE_pcrel | DW_EH_PE_sdata4)
#define FUNCTION_SIZE (FRAME_TABLE_CODE_SIZE / 2)
enum { CIE_ID = 0, CIE_VERSION = 1, CODE_ALIGNMENT = 1, DATA_ALIGNMENT = 0x78 }; // the last is -8 as LEB128

static void add_entry(struct seed *table, struct seed *body)
{
	seed_align(body, sizeof(uint32_t));
	seed_add_number(table, body->size, sizeof(uint32_t));
	seed_add(table, body->bytes, body->size);
}

static void add_cie(struct seed *table, const char *augmentation)
{
	struct seed data = { 0 };
	for (const char *letter = augmentation; *letter; letter++) {
		if (strchr("PLR", *letter))
			SEED_ADD_BYTES(&data, ENCODING);
		if (*letter == 'P')
			seed_add_number(&data, 0, sizeof(int32_t));
	}
	struct seed cie = { 0 };
	seed_add_number(&cie, CIE_ID, sizeof(uint32_t));
	SEED_ADD_BYTES(&cie, CIE_VERSION);
	seed_add_text(&cie, augmentation);
	SEED_ADD_BYTES(&cie, CODE_ALIGNMENT, DATA_ALIGNMENT, MF_RIP, (uint8_t)data.size);
	seed_add(&cie, data.bytes, data.size);
	SEED_ADD_BYTES(&cie, DW_CFA_def_cfa, MF_RSP, MF_WORD, DW_CFA_offset | MF_RIP, 1);
	add_entry(table, &cie);
}

static void add_fde(struct seed *table, uint64_t code_offset, const uint8_t *instructions, size_t size)
{
	struct seed fde = { 0 };
	uint64_t body = table->size + sizeof(uint32_t);
	seed_add_number(&fde, body, sizeof(uint32_t)); // back to the CIE
	seed_add_number(&fde, code_offset - FRAME_TABLE_CODE_SIZE - (body + fde.size), sizeof(int32_t));
	seed_add_number(&fde, FUNCTION_SIZE, sizeof(int32_t));
	SEED_ADD_BYTES(&fde, sizeof(int32_t), 0, 0, 0, 0); // room for the pointer that L announces
	seed_add(&fde, instructions, size);
	add_entry(table, &fde);
}

void seed_add_frame_table(struct seed *seed, const char *augmentation)
{
	// clang-format off
	static const uint8_t with_frame_pointer[] = {
		DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 2 * MF_WORD, DW_CFA_offset | MF_RBP, 2,
		DW_CFA_advance_loc | 1, DW_CFA_def_cfa_register, MF_RBP, DW_CFA_register, MF_R12, MF_RAX,
		DW_CFA_remember_state, DW_CFA_undefined, MF_RIP,
		DW_CFA_advance_loc | 1, DW_CFA_restore_state, DW_CFA_undefined, MF_RBX,
	};
	// An expression starts with its length.
	static const uint8_t realigning_the_stack[] = {
		DW_CFA_expression, MF_RBP, 2, DW_OP_breg6, 0,
		DW_CFA_def_cfa_expression, 3, DW_OP_breg6, MF_WORD, DW_OP_deref,
		DW_CFA_advance_loc | FUNCTION_SIZE / 2,
		DW_CFA_val_expression, MF_RBX, 4, DW_OP_breg7, 0, DW_OP_lit15, DW_OP_and,
	};
	// clang-format on
	struct seed table = { 0 };
	add_cie(&table, augmentation);
	add_fde(&table, FUNCTION_SIZE, realigning_the_stack, sizeof realigning_the_stack);
	add_fde(&table, 0, with_frame_pointer, sizeof with_frame_pointer);
	seed_add_number(&table, 0, sizeof(uint32_t));
	seed_add(seed, table.bytes, table.size);
}
