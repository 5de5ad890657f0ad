// tracer.h: stopping a thread, and letting it go again whatever happens.
//
// A thread is attached only for the length of one stop. These functions run on the tracing thread that mf_trace()
// makes. A thread that they cannot release is released by the kernel when the tracing thread ends.
#pragma once

#include "target/proc_thread.h"

enum mf_stop_result {
	MF_STOP_OK,
	MF_STOP_GONE,
	MF_STOP_TIMED_OUT,
	MF_STOP_TRACED,	 // by someone else
	MF_STOP_REFUSED, // by the kernel
	MF_STOP_NO_MEMORY,
};

struct mf_stop {
	struct mf_proc_thread *thread;
	bool attached, was_awaited, arrived;
	bool outlasted_spin;
	bool job_stopped; // job control had stopped the thread already, and it stays stopped
	int signal;	  // caught on its way to the thread; delivered on release
	uint64_t requested_at;
};

// A stop takes microseconds, unless the thread is waiting for a CPU or stuck in the kernel.
#define MF_STOP_TIMEOUT (500 * MF_MILLISECOND)

// Call mf_stop_release afterwards, whatever the result.
enum mf_stop_result mf_stop_request(struct mf_tracer *tracer, struct mf_proc_thread *thread, struct mf_stop *ret);
enum mf_stop_result mf_stop_await(struct mf_tracer *tracer, struct mf_stop *stop, uint64_t deadline,
				  struct mf_position *ret);
// False if the thread is still on its way to the stop at `deadline`. The request stands.
bool mf_stop_arrives(struct mf_tracer *tracer, struct mf_stop *stop, uint64_t deadline);
// Gives the time since the request.
uint64_t mf_stop_release(struct mf_tracer *tracer, struct mf_stop *stop);
// True when a thread could not be released, or time is up. The step must then return at once, so that
// the tracing thread can end.
bool mf_tracer_must_end(const struct mf_tracer *tracer);
// The first of those two cases. That thread may come to a stop at any moment, and stays stopped until the step returns.
bool mf_tracer_has_unreleased_thread(const struct mf_tracer *tracer);
// Why the tracing thread must end, worded as a gap's reason.
const char *mf_tracer_end_reason(const struct mf_tracer *tracer);
