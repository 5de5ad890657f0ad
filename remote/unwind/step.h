// step.h: what one step of libunwind finds.
#pragma once

#include "arch/registers.h"

struct mf_step {
	uint64_t slots[MF_CALLEE_SAVED_COUNT]; // where the callee-saved registers were found; 0 if not in memory
	struct mf_registers caller;	       // its sp is the CFA, unless the sp has a rule of its own
	bool signal;			       // the frame just left was a signal frame
};
