// relocations.h: the ELF relocations that unwind and debug information use, and those of pointers in data.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mf_relocation_form {
	size_t size;	  // of the field to fill in; 0 for a type that we do not apply
	bool is_relative; // to the field's own address
};

struct mf_relocation_form mf_relocation_form(uint64_t type);
// Whether the dynamic linker fills in the addend plus the load bias, with no symbol.
bool mf_relocation_adds_bias(uint64_t type);
