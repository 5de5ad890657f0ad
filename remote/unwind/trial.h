// trial.h: walks on from registers that are only a guess, to see where they lead.
#pragma once

#include "unwind/walker.h"

// Replaces the walker's `trial` frames, and ends as mf_walk_segment does. What a wrong guess tries to read is no reason
// for another attempt, so it does not count as missed. `flags` are added to the walk's.
enum mf_unwind_status mf_try_walk(const struct mf_walk *walk, const struct mf_registers *registers, unsigned flags,
				  uint64_t last_cfa);
