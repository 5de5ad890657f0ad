// by_proc.h: captures a waiting thread without a stop. /proc gives its sp and pc, and its stack cannot change for as
// long as it waits.
#pragma once

#include "capture/attempt.h"

// Copies the thread into a planned attempt, and leaves the snapshot open. `position` is from the thread's last look.
// If the thread has run meanwhile, or /proc fails us, the attempt has that doubt. One that `awaits_stop` is
// unfinished, and the next must follow.
void mf_capture_by_proc(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position);
// Likewise for a thread that waits for a CPU. Only the kernel's copier can tell its position.
void mf_capture_queued(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position);
