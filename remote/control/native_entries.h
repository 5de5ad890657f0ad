// native_entries.h: where a step from Python can enter the user's native code.
#pragma once

#include "instant/program.h"

typedef MF_VEC(uint64_t) mf_addresses;

// Fills `ret` with at most `limit` sorted target addresses, each where GDB's `break FUNCTION` would stop, for the
// user's functions that have source lines. Gives how many were left out for the limit. Downloads nothing.
size_t mf_list_native_entries(struct mf_program *program, size_t limit, mf_addresses *ret);
// Whether `pc` is in a file's code that is neither a runtime's, its standard library's, nor the system's.
bool mf_is_users_code(struct mf_program *program, uint64_t pc);

enum mf_author {
	MF_BY_OTHERS,  // by mf_is_users_code
	MF_BY_UNKNOWN, // there are no source lines
	MF_BY_BINDING, // or by another library whose code was compiled into the user's file
	MF_BY_USER,    // one of the functions that inlining has put there, at least
};

enum mf_author mf_author_at(struct mf_program *program, uint64_t pc);

static inline bool mf_is_place_to_stop(struct mf_program *program, uint64_t pc)
{
	enum mf_author author = mf_author_at(program, pc);
	return author == MF_BY_USER || author == MF_BY_UNKNOWN;
}
