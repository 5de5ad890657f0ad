// code.h: what the readers of x86-64's code share.
#pragma once

#include "target/code.h"

#define MF_ENDBR64 "f3 0f 1e fa "
#define MF_SET_FRAME_POINTER "48 89 e5" // mov %rsp,%rbp

// What an instruction that matches `pattern` and ends in an offset from rip refers to; 0 if there is none.
uint64_t mf_code_operand(const struct mf_code_excerpt *excerpt, uint64_t address, const char *pattern);
// Steps through all that looks like a jump with a 32-bit offset. Start with *at = 0.
bool mf_code_next_jump(const struct mf_code_copy *code, size_t *at, struct mf_jump *ret);
