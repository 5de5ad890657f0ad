// stub_shapes.h: finds the pc in a stub that is known by its bytes or by its section.
#pragma once

#include "elf/modules.h"
#include "target/code.h"

// An instruction of a stub, and how many words the stub has pushed before it runs. A stub ends in an instruction with
// no pattern.
struct mf_stub_instruction {
	const char *pattern;
	unsigned pushed;
};

bool mf_stub_is_at(const struct mf_code_excerpt *code, const struct mf_stub_instruction *stub, uint64_t address);
// The instruction at `pc`, if the whole stub stands around it.
const struct mf_stub_instruction *mf_find_in_stub(const struct mf_code_excerpt *code,
						  const struct mf_stub_instruction *stub, uint64_t pc);
// The section of PLT entries that holds `pc`; empty if none does. Not every linker writes unwind information for them.
struct mf_span mf_find_plt(struct mf_modules *modules, uint64_t pc);
