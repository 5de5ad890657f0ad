// frozen.h: gets the stack of one thread of a core, or of a debugger's target.
#pragma once

#include "capture/attempt.h"

// False if the thread's stack is one gap that says why. Otherwise the capture's attempt has the stack's instant.
bool mf_read_frozen_thread(struct mf_capture *capture, struct mf_tracked_thread *thread,
			   const struct mf_position *position);
