// epilogue.h: works out a rule for a compiled function that has no unwind information, by following its code to a
// return. LLVM writes no such information for a function that cannot throw, which is most of what numba compiles.
#pragma once

#include "unwind/rule.h"

// `pc` is the next instruction to run. The rule is MF_RULE_NO_INFO if no path can be followed.
void mf_rule_from_epilogue(struct mf_target *target, struct mf_span function, uint64_t pc, struct mf_rule *ret);
