// function_parts.h: all the code of a function. Compilers move its rarely run blocks to a cold part elsewhere, which a
// stripped file has no name for.
#pragma once

#include "elf/modules.h"

typedef MF_VEC(struct mf_span) mf_function_parts;

// Adds `code`, which is one part, and the other parts, which it jumps to and which jump back.
void mf_function_parts_add(mf_function_parts *parts, struct mf_module *module, struct mf_span code);
// The part that holds `address`, or NULL.
const struct mf_span *mf_function_parts_find(const mf_function_parts *parts, uint64_t address);
