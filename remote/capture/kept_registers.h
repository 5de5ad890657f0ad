// kept_registers.h: /proc gives only some of a waiting thread's registers. If a stop was needed for the rest, they are
// kept, so that the same wait needs no second stop.
#pragma once

#include "instant/instant.h"

// The registers hold as long as the thread waits with this very stack.
struct mf_kept_registers {
	struct mf_registers registers;
	uint64_t stack_size, stack_hash;
};

// From a stop of a waiting thread, once the instant has been interpreted.
void mf_keep_registers(struct mf_kept_registers *kept, const struct mf_instant *instant);
// Completes the instant's registers if they still hold. Its stack must be copied.
void mf_use_kept_registers(const struct mf_kept_registers *kept, struct mf_instant *instant);
