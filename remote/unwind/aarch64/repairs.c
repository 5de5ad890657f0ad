#include "unwind/repairs.h"

#include "unwind/aarch64/shapes.h"

// Before Linux 5.8 the vDSO's return from a signal had an entry, which skips the interrupted function. clone's entry is
// true only of the parent, and that of libffi's call only at the call.
bool mf_distrusts_fde(struct mf_target *target, uint64_t start, uint64_t address, struct mf_fde_traits traits)
{
	struct mf_snapshot memory = { 0 };
	struct mf_code_excerpt around;
	struct mf_code_excerpt entry;
	// A caller's address lies inside its call.
	if (traits.is_signal_frame || address % MF_INSTRUCTION_SIZE)
		return traits.is_signal_frame;
	mf_snapshot_cache_present(&memory, target);
	mf_code_excerpt_read(&around, &memory, address);
	mf_code_excerpt_read(&entry, &memory, start);
	mf_snapshot_free(&memory);
	return mf_is_after_clone(&around, address) || mf_is_libffi_call(&entry, start);
}

void mf_repair_interrupted_step(const struct mf_registers *callee, struct mf_step *step)
{
}
