// frame_pointer.h: works out a frame pointer that /proc does not tell, from the size of the frame. This serves threads
// that wait in a call where a stop would be noticed, such as epoll_wait.
#pragma once

#include "elf/modules.h"
#include "unwind/rule.h"

// Sets the frame pointer for the frame at `address`, whose rule needs that register. The result is checked, but remains
// a guess. The guess leads to a CFA above `refuted`.
bool mf_guess_frame_pointer(struct mf_modules *modules, uint64_t address, const struct mf_rule *rule,
			    struct mf_snapshot *code, struct mf_stack_reader stack, uint64_t refuted,
			    struct mf_registers *registers);

#define MF_MAX_SEARCH_FOR_CFA MF_MIB

// The first CFA in `range` that has a return address `depth` below it; else 0. Unless `callee` is 0, the call must lead
// to `callee`.
uint64_t mf_find_cfa(struct mf_snapshot *code, struct mf_stack_reader stack, uint64_t depth, struct mf_span range,
		     uint64_t callee);
