#include "capture/frozen.h"

#include "runtime/thread_descriptor.h"
#include "target/stopped_call.h"

// A debugger outside the target's pid namespace has other ids for its threads, and so has a core that it writes.
static void find_inner_tid(struct mf_capture *capture, struct mf_tracked_thread *thread, uint64_t thread_pointer)
{
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, capture->program->target);
	pid_t inner_tid = mf_descriptor_tid(&memory, mf_descriptor_of_thread_pointer(&memory, thread_pointer));
	thread->proc.inner_tid = inner_tid ? inner_tid : thread->proc.tid;
	mf_snapshot_free(&memory);
}

bool mf_read_frozen_thread(struct mf_capture *capture, struct mf_tracked_thread *thread,
			   const struct mf_position *given)
{
	struct mf_position position = *given;
	mf_find_stopped_call(capture->program->target, &position);
	struct mf_attempt *attempt = &capture->attempt;
	enum mf_thread_state state = position.syscall == MF_NO_SYSCALL ? MF_THREAD_RUNNING : MF_THREAD_BLOCKED;
	enum mf_decision decision = MF_RETRY;
	find_inner_tid(capture, thread, position.thread_pointer);
	for (int number = 0; decision == MF_RETRY; number++) {
		mf_attempt_plan(capture, attempt, thread);
		mf_attempt_begin_copy(capture, attempt, MF_WAY_FROZEN, &position, state);
		mf_instant_copy_runtimes(&attempt->instant, capture->program);
		decision = mf_attempt_judge(capture, attempt, number, false);
	}
	return decision == MF_ACCEPT;
}
