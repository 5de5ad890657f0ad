// code.h: what the readers of aarch64's code share.
#pragma once

#include "arch/aarch64/instruction.h"
#include "target/code.h"

// Outside the copy, the excerpt or readable memory, these give a trap.
struct mf_decoded mf_decode_in_copy(const struct mf_code_copy *code, uint64_t address);
struct mf_decoded mf_decode_in_excerpt(const struct mf_code_excerpt *code, uint64_t address);
struct mf_decoded mf_decode_at(struct mf_snapshot *code, uint64_t address);

// The part of the excerpt from `first` on. Its bytes are the excerpt's, and are not to be freed.
struct mf_code_copy mf_excerpt_from(const struct mf_code_excerpt *excerpt, uint64_t first);
// Moves `address` back by one instruction. False at the start of the straight run: after a change of flow, or where
// the copy begins.
bool mf_step_back_in_run(const struct mf_code_copy *code, uint64_t *address, struct mf_decoded *ret);

// The address that the instructions just before `address` have put into the register; 0 if they show none.
uint64_t mf_address_in_register(const struct mf_code_copy *code, uint64_t address, unsigned number);
