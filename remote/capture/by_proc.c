#include "capture/by_proc.h"

static void finish_copy(struct mf_capture *capture, struct mf_attempt *attempt)
{
	mf_instant_copy_runtimes(&attempt->instant, capture->program);
	mf_instant_copy_far_stack(&attempt->instant, capture->program);
	if (mf_attempt_thread_has_run(capture, attempt))
		attempt->doubts |= MF_DOUBT_THREAD_RAN;
}

void mf_capture_by_proc(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position)
{
	struct mf_program *program = capture->program;
	struct mf_instant *instant = &attempt->instant;
	struct mf_proc_status status = { 0 };
	if (!mf_proc_thread_read_status(&attempt->thread->proc, &status))
		attempt->doubts |= MF_DOUBT_STATE_UNREADABLE;
	bool is_stopped = status.state == 'T' || status.state == 't';
	bool lacks_registers = position->registers.known != MF_ALL_REGISTERS;
	mf_attempt_begin_copy(capture, attempt, MF_WAY_PROC, position,
			      is_stopped ? MF_THREAD_STOPPED : MF_THREAD_BLOCKED);
	instant->uninterruptible = status.state == 'D';
	if (lacks_registers)
		mf_use_kept_registers(&attempt->thread->kept, instant);
	finish_copy(capture, attempt);
	// The direct path is the reference, so it gets the registers through ptrace wherever that disturbs nothing.
	if (is_stopped && lacks_registers && program->flags & MF_NO_CACHE && !(program->flags & MF_PYTHON_ONLY))
		attempt->doubts |= MF_DOUBT_NEEDS_REGISTERS;
}

void mf_capture_queued(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position)
{
	mf_attempt_begin_copy(capture, attempt, MF_WAY_QUEUED, position, MF_THREAD_RUNNING);
	finish_copy(capture, attempt);
}
