#include "arch/relocations.h"

#include <elf.h>

struct mf_relocation_form mf_relocation_form(uint64_t type)
{
	bool is_relative = type == R_AARCH64_PREL32 || type == R_AARCH64_PREL64;
	if (type == R_AARCH64_ABS64 || type == R_AARCH64_PREL64)
		return (struct mf_relocation_form){ sizeof(uint64_t), is_relative };
	if (type == R_AARCH64_ABS32 || type == R_AARCH64_PREL32)
		return (struct mf_relocation_form){ sizeof(uint32_t), is_relative };
	return (struct mf_relocation_form){ 0 };
}

bool mf_relocation_adds_bias(uint64_t type)
{
	return type == R_AARCH64_RELATIVE;
}
