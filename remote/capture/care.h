// care.h: decides whether a running thread may be stopped. See docs/safety.md.
//
// A thread that holds the GIL is in no system call of any size. Any other may be, and is judged by where its Python
// frames are and by its habits. A thread can still enter a call between the decision and the stop.
#pragma once

#include "capture/attempt.h"

// Reasons for a gap.
#define MF_STOP_MIGHT_HARM "the thread was not stopped, since that might have cut a system call short"
#define MF_HELD_BY_ANOTHER_TRACER "another tracer has the thread"

// NULL if the thread may be stopped now. Otherwise the reason, worded as a gap's, and the thread's stack is a glimpse.
// With `may_watch` this can take tens of milliseconds, the first time that a thread is met in some call.
const char *mf_why_not_stop(struct mf_capture *capture, struct mf_tracked_thread *thread, bool may_watch);
// With the thread in a stop of ours. Reports harm, and spares the thread from then on.
void mf_check_for_harm(struct mf_capture *capture, struct mf_tracked_thread *thread,
		       const struct mf_position *position);
// Whether the thread's last glimpse is at a place from which Python makes calls that are over in a moment.
bool mf_is_in_brief_call(const struct mf_capture *capture, const struct mf_tracked_thread *thread);
