// turn.h: programs that dump one process at the same time take turns, since a thread can have only one tracer.
// A turn is an advisory lock on /proc/PID/task, which the process does not notice, and which ends with its holder.
#pragma once

#include "target/live.h"

// Waits for some seconds at most, and then goes ahead without a turn.
void mf_turn_take(const struct mf_live *live);
void mf_turn_end(const struct mf_live *live);
