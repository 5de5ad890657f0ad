// asleep.h: a thread that we have stopped needs a CPU to get back into its wait.
#pragma once

#include "base/util.h"
#include "target/proc_thread.h"

// For all threads of a dump together.
#define MF_TIME_TO_FALL_ASLEEP (250 * MF_MILLISECOND)
#define MF_TIME_BETWEEN_LOOKS (200 * MF_MICROSECOND)

// False if the thread is in no wait by the deadline.
static inline bool mf_await_sleep(struct mf_proc_thread *thread, uint64_t deadline, struct mf_position *ret)
{
	enum mf_run_state state;
	while ((state = mf_proc_thread_read_position(thread, ret)) == MF_RUN_STATE_RUNNING && mf_now() < deadline)
		mf_sleep(MF_TIME_BETWEEN_LOOKS);
	return state == MF_RUN_STATE_WAITING;
}
