#include "unwind/frame_pointer.h"

#include "target/code.h"

#define STACK_ALIGNMENT 16

uint64_t mf_find_cfa(struct mf_snapshot *code, struct mf_stack_reader stack, uint64_t depth, struct mf_span range,
		     uint64_t callee)
{
	uint64_t return_address;
	uint64_t called;
	for (uint64_t cfa = (range.start + STACK_ALIGNMENT - 1) & ~(uint64_t)(STACK_ALIGNMENT - 1);
	     cfa <= range.end && stack.read(stack.arg, cfa - depth, &return_address); cfa += STACK_ALIGNMENT)
		if (mf_follows_call(code, return_address, &called) && (!callee || called == callee))
			return cfa;
	return 0;
}
