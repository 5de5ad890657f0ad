#include "unwind/trial.h"

#include "unwind/segment.h"

enum mf_unwind_status mf_try_walk(const struct mf_walk *walk, const struct mf_registers *registers, unsigned flags,
				  uint64_t last_cfa)
{
	struct mf_walk trial = {
		.walker = walk->walker,
		.hooks = walk->hooks,
		.flags = walk->flags | flags,
		.snapshot = walk->snapshot,
		.stack = walk->stack,
		.coroutine_code = walk->coroutine_code,
		.registers = *registers,
		.last_cfa = last_cfa,
	};
	size_t misses_before = walk->snapshot ? walk->snapshot->miss_count : 0;
	walk->walker->trial.frames.count = 0;
	enum mf_unwind_status status = mf_walk_segment(&trial, &walk->walker->trial);
	if (walk->snapshot)
		mf_snapshot_forget_misses(walk->snapshot, misses_before);
	return status;
}
