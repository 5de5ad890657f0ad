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
