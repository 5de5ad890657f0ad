// glimpse.h: what can be had of a running thread with neither a stop nor the kernel's help: its Python frames.
//
// They cannot change while the thread is without the GIL. If it has the GIL they may, so they are read twice.
#pragma once

#include "capture/attempt.h"

// One reading becomes the thread's stack. That may be torn, and is only for judging by.
void mf_glimpse(struct mf_capture *capture, struct mf_tracked_thread *thread);
// After a glimpse: takes another, and keeps the outer frames that the two agree on. A gap that gives `reason` stands
// for the rest, and for the native frames.
void mf_confirm_glimpse(struct mf_capture *capture, struct mf_tracked_thread *thread, const char *reason);
