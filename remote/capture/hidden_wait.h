// hidden_wait.h: reads a thread that waits where /proc does not say: /proc/PID/task/TID/syscall is closed to another
// user, even with CAP_SYS_PTRACE, and gVisor has no such file.
#pragma once

#include "capture/attempt.h"

// For a thread that waits at `position`. If that is hidden, tries to fill it in without disturbing the thread. False
// if it stays hidden.
bool mf_reveal_wait(struct mf_capture *capture, struct mf_tracked_thread *thread, struct mf_position *position);
// Whether to stop the thread for its stack.
bool mf_hidden_wait_suits_stop(const struct mf_capture *capture, const struct mf_tracked_thread *thread,
			       const struct mf_position *position);
// Gives the thread its Python frames, under a gap that says why it has no others.
void mf_glimpse_hidden_wait(struct mf_capture *capture, struct mf_tracked_thread *thread);
