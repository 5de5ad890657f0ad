#include "target/stopped_call.h"

// The kernel keeps the call's number in orig_rax.
bool mf_find_stopped_call(struct mf_target *target, struct mf_position *position)
{
	return true;
}
