#include "capture/by_proc.h"

#include "arch/syscalls.h"
#include "target/stopped_call.h"

static void finish_copy(struct mf_capture *capture, struct mf_attempt *attempt)
{
	mf_instant_copy_runtimes(&attempt->instant, capture->program);
	if (mf_attempt_thread_has_run(capture, attempt))
		attempt->doubts |= MF_DOUBT_THREAD_RAN;
}

// If the walk to the far stack has already met a frame that needs a register, the rest of the attempt would be thrown
// away. The next attempt decides whether a stop is safe, and does without if it is not.
static bool is_bound_for_stop(const struct mf_capture *capture, const struct mf_attempt *attempt)
{
	const struct mf_position *position = &attempt->instant.thread.position;
	return attempt->may_await_stop && attempt->instant.native.end == MF_UNWIND_NEEDS_REGISTER &&
	       position->registers.known != MF_ALL_REGISTERS &&
	       (capture->kernel.is_ready || mf_syscall_restart(position->syscall) == MF_RESTARTS);
}

static void read_state(struct mf_attempt *attempt)
{
	const struct mf_proc_thread *proc = &attempt->thread->proc;
	char state = proc->state_at_position;
	if (!state && mf_activity_equal(attempt->thread->early_activity, attempt->thread->activity))
		state = attempt->thread->early_state;
	if (!state && !(state = mf_proc_thread_state(proc)))
		attempt->doubts |= MF_DOUBT_STATE_UNREADABLE;
	attempt->instant.state = state == 'T' || state == 't' ? MF_THREAD_STOPPED : MF_THREAD_BLOCKED;
	attempt->instant.uninterruptible = state == 'D';
}

void mf_capture_by_proc(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position)
{
	struct mf_program *program = capture->program;
	struct mf_instant *instant = &attempt->instant;
	bool lacks_registers = position->registers.known != MF_ALL_REGISTERS;
	struct mf_position with_call = *position;
	bool knows_call = mf_find_stopped_call(program->target, &with_call);
	mf_attempt_begin_copy(capture, attempt, MF_WAY_PROC, &with_call, MF_THREAD_BLOCKED);
	if (lacks_registers)
		mf_use_kept_registers(&attempt->thread->kept, instant);
	if (!knows_call)
		attempt->doubts |= MF_DOUBT_NEEDS_REGISTERS;
	instant->native.end = MF_UNWIND_OK;
	mf_instant_copy_far_stack(instant, program);
	attempt->awaits_stop = is_bound_for_stop(capture, attempt);
	if (attempt->awaits_stop) {
		attempt->doubts |= MF_DOUBT_NEEDS_REGISTERS;
		return;
	}
	read_state(attempt);
	finish_copy(capture, attempt);
	// The direct path is the reference, so it gets the registers through ptrace wherever that disturbs nothing.
	if (instant->state == MF_THREAD_STOPPED && lacks_registers && program->flags & MF_NO_CACHE &&
	    !(program->flags & MF_PYTHON_ONLY))
		attempt->doubts |= MF_DOUBT_NEEDS_REGISTERS;
}

void mf_capture_queued(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position)
{
	mf_attempt_begin_copy(capture, attempt, MF_WAY_QUEUED, position, MF_THREAD_RUNNING);
	mf_instant_copy_far_stack(&attempt->instant, capture->program);
	finish_copy(capture, attempt);
}
