// calls.h: questions that recovery asks of the target's code.
#pragma once

#include "unwind/walker.h"

// Only a small function is believed to do no more than jump on through a pointer.
#define MF_MAX_FORWARDER_SIZE (16 * MF_KIB)

// Whether `forwarder` can end with a tail call of `function`.
bool mf_may_jump_to(struct mf_walker *walker, struct mf_span forwarder, struct mf_span function);
// Whether the call before `return_address` can have put us in `function`: directly, by a tail call, or through
// a pointer. False if there is no call.
bool mf_call_may_lead_to(struct mf_walker *walker, uint64_t return_address, struct mf_span function);
// Steps through the local variables whose address `function` takes in its first `length` bytes, and gives the distance
// from each to the CFA. Start with *at = 0.
bool mf_next_local_address(struct mf_walker *walker, struct mf_span function, size_t length, size_t *at,
			   uint64_t *distance);
