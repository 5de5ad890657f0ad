// learning.h: makes a rule of an address's unwind information.
//
// libunwind is the only interpreter of that information. It steps over registers and memory that hold markers instead
// of values, and we read off where each marker went.
#pragma once

#include "unwind/accessors.h"
#include "unwind/rule.h"

void mf_rule_learn(struct mf_accessors *accessors, struct mf_instruction at, struct mf_rule *ret);
