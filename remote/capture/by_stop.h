// by_stop.h: captures a thread by stopping it with ptrace. The steps are apart, so that several threads can be held.
#pragma once

#include "capture/attempt.h"
#include "target/tracer.h"

// Asks for a stop, unless the thread has lately failed to heed one. Call mf_end_stop afterwards, whatever the result.
enum mf_stop_result mf_request_stop(struct mf_tracer *tracer, struct mf_tracked_thread *thread, struct mf_stop *ret);
// Waits for the stop, and copies the thread into a planned attempt. The snapshot is closed afterwards.
enum mf_stop_result mf_copy_when_stopped(struct mf_capture *capture, struct mf_tracer *tracer,
					 struct mf_attempt *attempt, struct mf_stop *stop);
// Lets the thread run on, and counts the stop.
void mf_end_stop(struct mf_capture *capture, struct mf_tracer *tracer, struct mf_stop *stop);
// All three.
enum mf_stop_result mf_capture_by_stop(struct mf_capture *capture, struct mf_tracer *tracer,
				       struct mf_attempt *attempt);
// With no thread held: gives a notice if stops have been long because of a CPU quota.
void mf_warn_of_quota(struct mf_capture *capture);
