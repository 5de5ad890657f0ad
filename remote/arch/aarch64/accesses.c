// The masks and fields are those of the Arm Architecture Reference Manual, under "Loads and Stores" in chapter C4.
#include "arch/aarch64/accesses.h"

#include "arch/aarch64/instruction.h"
#include "base/util.h"

#define WITHOUT_TAG (UINT64_MAX >> 8)
#define LARGEST_ACCESS 64 // four vectors

struct access {
	uint64_t size;
	int64_t offset, writeback;
	mf_register_mask used, loaded; // the registers that make the address, and those that may get new values
};

// NOLINTBEGIN(readability-magic-numbers)

// The number 31 is the sp only as a base.
static mf_register_mask data_register(uint32_t instruction, unsigned lowest)
{
	return MF_REGISTER_BIT(mf_field(instruction, lowest, 5)) & ~MF_REGISTER_BIT(MF_SP);
}

static int64_t index_of(uint32_t instruction, const struct mf_registers *registers)
{
	enum { UNSIGNED_HALF = 2, SIGNED_HALF = 6 };
	uint64_t value = data_register(instruction, 16) ? registers->value[mf_field(instruction, 16, 5)] : 0;
	unsigned extension = mf_field(instruction, 13, 3);
	return extension == UNSIGNED_HALF ? (uint32_t)value :
	       extension == SIGNED_HALF	  ? (int32_t)value :
					    (int64_t)value;
}

static void decode_single(uint32_t instruction, const struct mf_registers *registers, struct access *ret)
{
	bool is_vector = mf_field(instruction, 26, 1);
	ret->size = is_vector && mf_field(instruction, 23, 1) ? 16 : 1U << mf_field(instruction, 30, 2);
	ret->loaded = !is_vector && mf_field(instruction, 22, 2) ? data_register(instruction, 0) : 0;
	if (mf_field(instruction, 24, 1)) {
		ret->offset = (int64_t)(mf_field(instruction, 10, 12) * ret->size);
	} else if (mf_field(instruction, 21, 1) && mf_field(instruction, 10, 2) == 2) {
		uint64_t scale = mf_field(instruction, 12, 1) ? ret->size : 1;
		ret->offset = (int64_t)((uint64_t)index_of(instruction, registers) * scale);
		ret->used |= data_register(instruction, 16);
	} else if (mf_field(instruction, 21, 1)) { // an atomic operation
		ret->loaded = data_register(instruction, 0);
	}
}

// The size is 0 for any other instruction.
static struct access decode(uint32_t instruction, const struct mf_registers *registers)
{
	struct mf_decoded decoded = mf_decode(instruction, 0);
	struct access access = { 0, decoded.value, decoded.writeback, MF_REGISTER_BIT(mf_field(instruction, 5, 5)), 0 };
	if ((instruction & 0x3a000000) == 0x38000000) {
		decode_single(instruction, registers, &access);
	} else if ((instruction & 0x3a000000) == 0x28000000) { // a pair
		bool is_vector = mf_field(instruction, 26, 1);
		access.size = 8U << (is_vector ? mf_field(instruction, 30, 2) : mf_field(instruction, 31, 1));
		if (!is_vector && decoded.operation == MF_OP_LOAD)
			access.loaded = data_register(instruction, 0) | data_register(instruction, 10);
	} else if ((instruction & 0x3f000000) == 0x08000000) { // exclusive, or ordered
		access.size = 1U << (mf_field(instruction, 30, 2) + mf_field(instruction, 21, 1));
		access.loaded =
			data_register(instruction, 0) | data_register(instruction, 10) | data_register(instruction, 16);
	} else if ((instruction & 0xbe000000) == 0x0c000000) { // structures of vectors, which may move their base
		access.size = LARGEST_ACCESS;
		access.loaded = mf_field(instruction, 23, 1) ? access.used : 0;
	}
	return access;
}

struct mf_span mf_memory_accessed_by(uint32_t instruction, const struct mf_registers *registers, bool has_run)
{
	struct access access = decode(instruction, registers);
	if (!access.size || access.used & ~registers->known || (has_run && access.used & access.loaded))
		return (struct mf_span){ 0 };
	uint64_t base = registers->value[mf_field(instruction, 5, 5)] - (has_run ? (uint64_t)access.writeback : 0);
	uint64_t start = (base + (uint64_t)access.offset) & WITHOUT_TAG;
	return (struct mf_span){ start, start + access.size };
}

// NOLINTEND(readability-magic-numbers)
