// musl_code.h: the places in musl where following the code to a return is not enough.
#pragma once

#include "unwind/walker.h"

// Whether `address` follows the call with which clone starts a thread's first function.
bool mf_returns_to_musls_clone(struct mf_snapshot *code, uint64_t address);
// The link register of a thread at `pc`, if only one call in `library` leads there; else 0.
uint64_t mf_find_sole_caller_in_musl(struct mf_snapshot *code, struct mf_span library, uint64_t pc);
// For a function that has no epilogue to follow, like those that call main or a thread's start routine.
enum mf_unwind_status mf_step_musl_without_return(struct mf_modules *modules, const struct mf_frame_step *step);
