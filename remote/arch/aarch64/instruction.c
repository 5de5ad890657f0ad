// The masks and fields are those of the Arm Architecture Reference Manual, chapter C4.
#include "arch/aarch64/instruction.h"

#include "base/util.h"

// NOLINTBEGIN(readability-magic-numbers)

static int64_t signed_field(uint32_t instruction, unsigned lowest, unsigned width)
{
	int64_t sign = INT64_C(1) << (width - 1);
	return (mf_field(instruction, lowest, width) ^ sign) - sign;
}

// The number 31 is the sp in some fields, and zero in these.
static unsigned data_register(uint32_t instruction, unsigned lowest)
{
	unsigned number = mf_field(instruction, lowest, 5);
	return number == MF_SP ? MF_NO_REGISTER : number;
}

static void clobber(uint32_t instruction, unsigned lowest, struct mf_decoded *ret)
{
	unsigned number = data_register(instruction, lowest);
	ret->clobbered |= number == MF_NO_REGISTER ? 0 : (mf_register_mask)1 << number;
}

static void decode_near(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_test_of_bit = mf_field(instruction, 25, 6) == 0x1b;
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
	uint64_t unit = mf_field(instruction, 31, 1) ? MF_PAGE_SIZE : 1;
	int64_t offset = signed_field(instruction, 5, 19) * 4 + mf_field(instruction, 29, 2);
	ret->first = data_register(instruction, 0);
	ret->value = (int64_t)((address & -unit) + (uint64_t)offset * unit);
}

static void decode_constant(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = data_register(instruction, 0);
	ret->value = (int64_t)((uint64_t)mf_field(instruction, 5, 16) << 16 * mf_field(instruction, 21, 2));
}

static void decode_add_register(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = mf_field(instruction, 0, 5);
	ret->base = mf_field(instruction, 5, 5);
	ret->second = data_register(instruction, 16);
	ret->value = mf_field(instruction, 30, 1) ? -1 : 1;
}

static void decode_add(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	decode_add_register(instruction, address, ret);
	ret->second = MF_NO_REGISTER;
	ret->value *= (int64_t)mf_field(instruction, 10, 12) << 12 * mf_field(instruction, 22, 1);
}

static void decode_move(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = data_register(instruction, 0);
	ret->base = data_register(instruction, 16);
}

// Of the others that make an address, these can write the sp: an `and` that aligns it, and an `addvl`.
static void decode_other_on_sp(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = mf_field(instruction, 0, 5);
}

static void decode_other(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = data_register(instruction, 0);
}

static void decode_system_call(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = MF_X0;
}

static void decode_feature_check(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = MF_X16;
}

enum indexing { AFTER = 1, BEFORE = 3 };

static void set_access(uint32_t instruction, bool loads, int64_t offset, unsigned indexing, struct mf_decoded *ret)
{
	ret->operation = loads ? MF_OP_LOAD : MF_OP_STORE;
	ret->base = mf_field(instruction, 5, 5);
	ret->value = indexing == AFTER ? 0 : offset;
	ret->writeback = indexing == AFTER || indexing == BEFORE ? offset : 0;
}

static void decode_pair(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_vector = mf_field(instruction, 26, 1);
	bool loads = mf_field(instruction, 22, 1);
	int64_t size = INT64_C(4) << (is_vector ? mf_field(instruction, 30, 2) : mf_field(instruction, 31, 1));
	set_access(instruction, loads, signed_field(instruction, 15, 7) * size, mf_field(instruction, 23, 2), ret);
	if (!is_vector && size == MF_WORD) {
		ret->first = data_register(instruction, 0);
		ret->second = data_register(instruction, 10);
	} else if (!is_vector && loads) {
		clobber(instruction, 0, ret);
		clobber(instruction, 10, ret);
	}
}

// Of the forms for one register. What would extend the sign of a whole word is a prefetch.
static bool loads_general_register(uint32_t instruction)
{
	unsigned kind = mf_field(instruction, 22, 2);
	return !mf_field(instruction, 26, 1) && kind && !(kind == 2 && mf_field(instruction, 30, 2) == 3);
}

static void decode_single(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_vector = mf_field(instruction, 26, 1);
	bool is_word = mf_field(instruction, 30, 2) == 3 && !is_vector && !mf_field(instruction, 23, 1);
	bool loads = mf_field(instruction, 22, is_vector ? 1 : 2);
	unsigned scale = is_vector && mf_field(instruction, 23, 1) ? 4 : mf_field(instruction, 30, 2);
	if (mf_field(instruction, 24, 1))
		set_access(instruction, loads, (int64_t)mf_field(instruction, 10, 12) << scale, 0, ret);
	else
		set_access(instruction, loads, signed_field(instruction, 12, 9), mf_field(instruction, 10, 2), ret);
	if (is_word)
		ret->first = data_register(instruction, 0);
	else if (loads_general_register(instruction))
		clobber(instruction, 0, ret);
}

static void decode_other_access(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	if (loads_general_register(instruction))
		ret->first = data_register(instruction, 0);
}

// oneDNN saves its vector registers so, and the general ones after them through the same base.
static void decode_vectors(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	static const uint8_t counts[16] = { [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2 };
	int64_t size = (int64_t)counts[mf_field(instruction, 12, 4)] * (mf_field(instruction, 30, 1) ? 16 : 8);
	set_access(instruction, mf_field(instruction, 22, 1), size, AFTER, ret);
}

static void decode_moved_base(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	ret->first = mf_field(instruction, 5, 5);
}

// An exclusive store gives its status, and a compare-and-swap the old value, in the field at bit 16.
static void decode_exclusive(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	bool is_ordered = mf_field(instruction, 23, 1);
	bool is_double = mf_field(instruction, 21, 1);
	bool swaps = is_double && (is_ordered || !mf_field(instruction, 31, 1));
	bool loads = !swaps && mf_field(instruction, 22, 1);
	if (loads || swaps || !is_ordered)
		clobber(instruction, loads ? 0 : 16, ret);
	if (loads && is_double)
		clobber(instruction, 10, ret);
	if (swaps && !is_ordered)
		clobber(instruction | 1U << 16, 16, ret);
}

// A copy or a fill of memory moves its pointers on, and counts down.
static void decode_bulk(uint32_t instruction, uint64_t address, struct mf_decoded *ret)
{
	clobber(instruction, 0, ret);
	clobber(instruction, 5, ret);
	if (mf_field(instruction, 22, 2) != 3)
		clobber(instruction, 16, ret);
}

// The first form that fits counts.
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
	{ 0xfffffbff, 0xd65f0bff, MF_OP_RETURN, NULL },		       // retaa, retab
	{ 0xffffffff, 0xd503251f, MF_OP_OTHER, decode_feature_check }, // chkfeat, which is among the hints
	{ 0xfffff01f, 0xd503201f, MF_OP_HINT, NULL },
	{ 0xffe0001f, 0xd4200000, MF_OP_TRAP, NULL }, // brk
	{ 0xffff0000, 0x00000000, MF_OP_TRAP, NULL }, // udf
	{ 0x1f000000, 0x10000000, MF_OP_ADDRESS, decode_address },
	{ 0x7f800000, 0x52800000, MF_OP_CONSTANT, decode_constant },
	{ 0xbf800000, 0x91000000, MF_OP_ADD, decode_add },
	{ 0xffe0ffe0, 0xaa0003e0, MF_OP_ADD, decode_move },
	{ 0xbfe0fc00, 0x8b206000, MF_OP_ADD_REGISTER, decode_add_register },
	{ 0xff800000, 0x92000000, MF_OP_OTHER, decode_other_on_sp },
	{ 0xffa0f000, 0x04205000, MF_OP_OTHER, decode_other_on_sp },
	{ 0xbfe00000, 0x8b200000, MF_OP_OTHER, decode_other_on_sp }, // a sum with a register that is shifted
	{ 0x3a000000, 0x28000000, MF_OP_LOAD, decode_pair },
	{ 0x3b000000, 0x39000000, MF_OP_LOAD, decode_single },
	{ 0x3b200000, 0x38000000, MF_OP_LOAD, decode_single },
	{ 0xbfbf0000, 0x0c9f0000, MF_OP_LOAD, decode_vectors },
	// Of the rest, we need to know only which general registers they write.
	{ 0xbe800000, 0x0c800000, MF_OP_OTHER, decode_moved_base },   // other vectors, with a writeback
	{ 0x3b200c00, 0x38200800, MF_OP_OTHER, decode_other_access }, // with an index
	{ 0x3f200c00, 0x19000000, MF_OP_OTHER, decode_other_access }, // ldapur
	{ 0x3f000000, 0x08000000, MF_OP_OTHER, decode_exclusive },
	{ 0x3f200000, 0x38200000, MF_OP_OTHER, decode_other },	    // atomic operations, ldraa
	{ 0xff000000, 0xd8000000, MF_OP_OTHER, NULL },		    // a prefetch of a literal
	{ 0x3f000000, 0x18000000, MF_OP_OTHER, decode_other },	    // a load of one
	{ 0xffe00c00, 0xd9600000, MF_OP_OTHER, decode_other },	    // ldg
	{ 0xff200400, 0xd9200400, MF_OP_OTHER, decode_moved_base }, // a store of tags, with a writeback
	{ 0xfb200c00, 0x19000400, MF_OP_OTHER, decode_bulk },
	{ 0xfff00000, 0xd5300000, MF_OP_OTHER, decode_other }, // mrs
	{ 0xffe0001f, 0xd4000001, MF_OP_OTHER, decode_system_call },
	{ 0x7f22fc00, 0x1e200000, MF_OP_OTHER, decode_other }, // a floating-point number to an integer
	{ 0x7f3e0000, 0x1e180000, MF_OP_OTHER, decode_other }, // or to a fixed-point one
	{ 0x7f27fc00, 0x1e260000, MF_OP_OTHER, decode_other }, // fmov
	{ 0xbfe0ec00, 0x0e002c00, MF_OP_OTHER, decode_other }, // smov, umov
	{ 0xff20e000, 0x0420e000, MF_OP_OTHER, decode_other }, // SVE's counts of elements
	{ 0xfffff000, 0x04bf5000, MF_OP_OTHER, decode_other }, // rdvl
	{ 0xff3fc000, 0x25208000, MF_OP_OTHER, decode_other }, // cntp
	{ 0xff38f800, 0x25288800, MF_OP_OTHER, decode_other }, // incp, decp
	{ 0x1fe00000, 0x1a400000, MF_OP_OTHER, NULL },	       // ccmp, ccmn
	{ 0x1c000000, 0x10000000, MF_OP_OTHER, decode_other }, // arithmetic with a constant
	{ 0x0e000000, 0x0a000000, MF_OP_OTHER, decode_other }, // and with a register
};

// NOLINTEND(readability-magic-numbers)

struct mf_decoded mf_decode(uint32_t instruction, uint64_t address)
{
	struct mf_decoded decoded = { MF_OP_OTHER, MF_NO_REGISTER, MF_NO_REGISTER, MF_NO_REGISTER, 0, 0, 0 };
	MF_EACH_IN(form, forms) {
		if ((instruction & form->mask) != form->bits)
			continue;
		decoded.operation = form->operation;
		if (form->decode)
			form->decode(instruction, address, &decoded);
		break;
	}
	return decoded;
}

bool mf_writes_register(const struct mf_decoded *instruction, unsigned number)
{
	return (instruction->operation != MF_OP_STORE && instruction->first == number) ||
	       (instruction->operation == MF_OP_LOAD && instruction->second == number) ||
	       instruction->clobbered >> number & 1;
}
