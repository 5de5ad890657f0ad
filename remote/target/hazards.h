// hazards.h: what a ptrace stop can do to a system call. To the kernel a stop is a signal, so some calls return early.
#pragma once

#include "target/proc_thread.h"

enum mf_hazard {
	MF_HAZARD_NONE,
	MF_HAZARD_EINTR,
	MF_HAZARD_SHORT_COUNT, // and so data is lost, if the program does not check
};

// What a stop could do to the call that the thread waits in, or to a later one like it.
enum mf_hazard mf_hazard_of_wait(const struct mf_proc_thread *thread, const struct mf_position *position);
// What our stop may have done to the call that the thread is leaving. The thread must still be in that stop.
enum mf_hazard mf_harm_of_stop(const struct mf_proc_thread *thread, const struct mf_position *position);
// Whether a thread that waits at `position` would go on waiting after a stop, none the wiser.
// One that `must_not_wake` meanwhile qualifies only if job control has stopped it.
bool mf_stop_is_unnoticed(const struct mf_proc_thread *thread, const struct mf_position *position, bool must_not_wake);
