#include "unwind/repairs.h"

bool mf_distrusts_fde(struct mf_target *target, struct mf_span function, uint64_t address, struct mf_fde_traits traits)
{
	return false;
}

// In a function that realigns its stack, GCC goes on describing the saved registers by rbp after the
// epilogue has restored them all. That rbp is the caller's, and so points outside this frame.
void mf_repair_interrupted_step(const struct mf_registers *callee, struct mf_step *step)
{
	uint64_t rbp = callee->value[MF_RBP];
	uint64_t sp = callee->value[MF_RSP];
	uint64_t cfa = step->caller.value[MF_RSP];
	if (step->signal || !mf_register_known(callee, MF_RBP) || cfa < sp || (rbp >= sp && rbp < cfa))
		return;
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++) {
		bool by_rbp = rbp - step->slots[i] <= (MF_CALLEE_SAVED_COUNT + 1) * MF_WORD;
		if (by_rbp && (step->slots[i] < sp || step->slots[i] >= cfa) &&
		    mf_register_known(callee, mf_callee_saved[i]))
			mf_register_set(&step->caller, mf_callee_saved[i], callee->value[mf_callee_saved[i]]);
	}
}
