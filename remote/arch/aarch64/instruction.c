// The masks and fields are those of the Arm Architecture Reference Manual, chapter C4.
#include "arch/aarch64/instruction.h"

#include "base/util.h"

// NOLINTBEGIN(readability-magic-numbers)

static unsigned field(uint32_t instruction, unsigned lowest, unsigned width)
{
	return instruction >> lowest & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t instruction, unsigned lowest, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);
	return (field(instruction, lowest, width) ^ sign) - sign;
}

// The number 31 is the sp in some fields, and zero in these.
static unsigned data_register(uint32_t instruction, unsigned lowest)
{
	unsigned number = field(instruction, lowest, 5);
	return number == MF_SP ? MF_NO_REGISTER : number;
}

static void decode_near(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_test_of_bit = field(instruction, 25, 6) == 0x1b;
	int64_t words = ret->operation != MF_OP_BRANCH ? signed_field(instruction, 0, 26) :
							 signed_field(instruction, 5, is_test_of_bit ? 14 : 19);
	ret->value = (int64_t)(address + (uint64_t)words * MF_INSTRUCTION_SIZE);
}

static void decode_far(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->base = data_register(instruction, 5);
}

static void decode_address(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	uint64_t unit = field(instruction, 31, 1) ? MF_PAGE_SIZE : 1;
	int64_t offset = signed_field(instruction, 5, 19) * 4 + field(instruction, 29, 2);
	ret->first = data_register(instruction, 0);
	ret->value = (int64_t)((address & -unit) + (uint64_t)offset * unit);
}

static void decode_constant(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = data_register(instruction, 0);
	ret->value = (int64_t)((uint64_t)field(instruction, 5, 16) << 16 * field(instruction, 21, 2));
}

static void decode_add_register(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = field(instruction, 0, 5);
	ret->base = field(instruction, 5, 5);
	ret->second = data_register(instruction, 16);
	ret->value = field(instruction, 30, 1) ? -1 : 1;
}

static void decode_add(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	decode_add_register(instruction, address, ret);
	ret->second = MF_NO_REGISTER;
	ret->value *= (int64_t)field(instruction, 10, 12) << 12 * field(instruction, 22, 1);
}

static void decode_move(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = data_register(instruction, 0);
	ret->base = data_register(instruction, 16);
}

// Of the others that make an address, these can write the sp: an `and` that aligns it, and an `addvl`.
static void decode_other_on_sp(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = field(instruction, 0, 5);
}

enum indexing { AFTER = 1, BEFORE = 3 };

static void set_access(uint32_t instruction, int64_t offset, unsigned indexing, struct mf_decoded *ret)
{
	ret->operation = field(instruction, 22, 1) ? MF_OP_LOAD : MF_OP_STORE;
	ret->base = field(instruction, 5, 5);
	ret->value = indexing == AFTER ? 0 : offset;
	ret->writeback = indexing == AFTER || indexing == BEFORE ? offset : 0;
}

static void decode_pair(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_vector = field(instruction, 26, 1);
	int64_t size = INT64_C(4) << (is_vector ? field(instruction, 30, 2) : field(instruction, 31, 1));
	set_access(instruction, signed_field(instruction, 15, 7) * size, field(instruction, 23, 2), ret);
	if (!is_vector && size == MF_WORD) {
		ret->first = data_register(instruction, 0);
		ret->second = data_register(instruction, 10);
	}
}

static void decode_single(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_word = field(instruction, 30, 2) == 3 && !field(instruction, 26, 1) && !field(instruction, 23, 1);
	if (field(instruction, 24, 1))
		set_access(instruction, (int64_t)field(instruction, 10, 12) << field(instruction, 30, 2), 0, ret);
	else
		set_access(instruction, signed_field(instruction, 12, 9), field(instruction, 10, 2), ret);
	if (is_word)
		ret->first = data_register(instruction, 0);
}

static const struct form {
	uint32_t mask, bits;
	enum mf_operation operation;
	void (*decode)(uint32_t instruction, uint64_t address, struct mf_decoded *ret);
} forms[] = {
	{ 0xfc000000, 0x94000000, MF_OP_CALL, decode_near },
	{ 0xfc000000, 0x14000000, MF_OP_JUMP, decode_near },
	{ 0xff000000, 0x54000000, MF_OP_BRANCH, decode_near },
	{ 0x7c000000, 0x34000000, MF_OP_BRANCH, decode_near },	     // cbz, cbnz, tbz, tbnz
	{ 0xfefff000, 0xd63f0000, MF_OP_CALL_REGISTER, decode_far }, // with or without a check of its signature
	{ 0xfefff000, 0xd61f0000, MF_OP_JUMP_REGISTER, decode_far },
	{ 0xfffffc1f, 0xd65f0000, MF_OP_RETURN, decode_far },
	{ 0xfffffbff, 0xd65f0bff, MF_OP_RETURN, NULL }, // retaa, retab
	{ 0xfffff01f, 0xd503201f, MF_OP_HINT, NULL },
	{ 0xffe0001f, 0xd4200000, MF_OP_TRAP, NULL }, // brk
	{ 0xffff0000, 0x00000000, MF_OP_TRAP, NULL }, // udf
	{ 0x1f000000, 0x10000000, MF_OP_ADDRESS, decode_address },
	{ 0x7f800000, 0x52800000, MF_OP_CONSTANT, decode_constant },
	{ 0xbf800000, 0x91000000, MF_OP_ADD, decode_add },
	{ 0xffe0ffe0, 0xaa0003e0, MF_OP_ADD, decode_move },
	{ 0xbfe0fc00, 0x8b206000, MF_OP_ADD_REGISTER, decode_add_register },
	{ 0xff800000, 0x92000000, MF_OP_OTHER, decode_other_on_sp },
	{ 0xffa0f800, 0x04205000, MF_OP_OTHER, decode_other_on_sp },
	{ 0xbfe00000, 0x8b200000, MF_OP_OTHER, decode_other_on_sp }, // a sum with a register that is shifted
	{ 0x3a000000, 0x28000000, MF_OP_LOAD, decode_pair },
	{ 0x3b000000, 0x39000000, MF_OP_LOAD, decode_single },
	{ 0x3b200000, 0x38000000, MF_OP_LOAD, decode_single },
};

// Arithmetic on general registers has its result in the lowest field.
static bool is_arithmetic(uint32_t instruction)
{
	return field(instruction, 26, 3) == 4 || field(instruction, 25, 3) == 5;
}

// NOLINTEND(readability-magic-numbers)

struct mf_decoded mf_decode(uint32_t instruction, uint64_t address)
{
	struct mf_decoded decoded = { MF_OP_OTHER, MF_NO_REGISTER, MF_NO_REGISTER, MF_NO_REGISTER, 0, 0 };
	MF_EACH_IN(form, forms) {
		if ((instruction & form->mask) != form->bits)
			continue;
		decoded.operation = form->operation;
		if (form->decode)
			form->decode(instruction, address, &decoded);
		return decoded;
	}
	if (is_arithmetic(instruction))
		decoded.first = data_register(instruction, 0);
	return decoded;
}

bool mf_writes_register(const struct mf_decoded *instruction, unsigned number)
{
	return (instruction->operation != MF_OP_STORE && instruction->first == number) ||
	       (instruction->operation == MF_OP_LOAD && instruction->second == number);
}
