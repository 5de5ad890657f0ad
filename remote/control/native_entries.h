// native_entries.h: where a step from Python can enter the user's native code.
#pragma once

#include "instant/program.h"

typedef MF_VEC(uint64_t) mf_addresses;

// Fills `ret` with at most `limit` sorted target addresses, each where GDB's `break FUNCTION` would stop, for the
// user's functions that have source lines. Gives how many were left out for the limit. Downloads nothing.
size_t mf_list_native_entries(struct mf_program *program, size_t limit, mf_addresses *ret);
// Whether `pc` is in a file's code that is neither a runtime's, its standard library's, nor the system's.
bool mf_is_users_code(struct mf_program *program, uint64_t pc);
// Whether it is, and also has source lines.
bool mf_has_users_lines(struct mf_program *program, uint64_t pc);
