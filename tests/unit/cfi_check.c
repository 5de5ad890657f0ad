// Unwind information that libunwind must not get.
#include "elf/cfi_check.h"
#include "arch/registers.h"
#include "base/util.h"
#include "unit.h"

#include <dwarf.h>

#define MAX_INSTRUCTIONS_SIZE 32
#define MINUS_8 0x78 // as LEB128
// As LEB128, a length that leads back to the instruction that has it.
#define BACK_TO_INSTRUCTION 0xf5, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01

struct __attribute__((packed)) table {
	struct __attribute__((packed)) {
		uint32_t length, id;
		uint8_t version;
		char augmentation[sizeof "zR"];
		uint8_t code_unit, data_unit, return_column, data_size, encoding;
		uint8_t instructions[MAX_INSTRUCTIONS_SIZE];
	} cie;
	struct __attribute__((packed)) {
		uint32_t length, back_to_cie, start, size;
		uint8_t data_size;
		uint8_t instructions[MAX_INSTRUCTIONS_SIZE];
	} fde;
};

static const struct table sound = {
	{ sizeof sound.cie - sizeof(uint32_t),
	  0,
	  1,
	  "zR",
	  1,
	  MINUS_8,
	  MF_LINK_REGISTER,
	  1,
	  DW_EH_PE_udata4,
	  { DW_CFA_nop } },
	{ sizeof sound.fde - sizeof(uint32_t), sizeof sound.cie + sizeof(uint32_t), 1, 1, 0, { DW_CFA_nop } },
};

static bool is_harmless(const struct table *table)
{
	const struct mf_cfi cfi = { .bytes = (const unsigned char *)table, .size = sizeof *table };
	return mf_fde_is_harmless(&cfi, &(struct mf_fde){ .offset = sizeof table->cie }, &(struct mf_fde_traits){ 0 });
}

// They must get the same answer in either entry.
static bool allows(const uint8_t instructions[MAX_INSTRUCTIONS_SIZE])
{
	struct table in_cie = sound;
	struct table in_fde = sound;
	memcpy(in_cie.cie.instructions, instructions, MAX_INSTRUCTIONS_SIZE);
	memcpy(in_fde.fde.instructions, instructions, MAX_INSTRUCTIONS_SIZE);
	assert_int_equal(is_harmless(&in_cie), is_harmless(&in_fde));
	return is_harmless(&in_fde);
}

#define ALLOWS(...) allows((const uint8_t[MAX_INSTRUCTIONS_SIZE]){ __VA_ARGS__ })

static void registers_must_exist(void **state)
{
	assert_true(ALLOWS(DW_CFA_register, MF_FP, MF_LINK_REGISTER));
	assert_false(ALLOWS(DW_CFA_register, MF_FP, MF_REGISTER_COUNT));
	struct table table = sound;
	table.cie.return_column = MF_REGISTER_COUNT;
	assert_false(is_harmless(&table));
}

static void expressions_may_neither_branch_nor_divide(void **state)
{
	assert_true(ALLOWS(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, DW_OP_skip, DW_OP_deref));
	assert_false(ALLOWS(DW_CFA_def_cfa_expression, 3, DW_OP_skip, (uint8_t)-3, UINT8_MAX));
	assert_false(ALLOWS(DW_CFA_expression, MF_FP, 4, DW_OP_lit1, DW_OP_bra, (uint8_t)-4, UINT8_MAX));
	assert_false(ALLOWS(DW_CFA_val_expression, MF_FP, 2, DW_OP_dup, DW_OP_div));
}

static void lengths_must_stay_inside_their_entry(void **state)
{
	assert_false(ALLOWS(DW_CFA_def_cfa_expression, BACK_TO_INSTRUCTION));
	struct table table = sound;
	table.fde.data_size = MAX_INSTRUCTIONS_SIZE + 1;
	assert_false(is_harmless(&table));
	table = sound;
	table.fde.back_to_cie++;
	assert_false(is_harmless(&table));
}

static void instructions_cannot_hide_in_a_cies_data(void **state)
{
	struct table table = sound;
	table.cie.data_size++;
	assert_false(is_harmless(&table));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registers_must_exist),
		cmocka_unit_test(expressions_may_neither_branch_nor_divide),
		cmocka_unit_test(lengths_must_stay_inside_their_entry),
		cmocka_unit_test(instructions_cannot_hide_in_a_cies_data),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
