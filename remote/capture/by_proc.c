#include "capture/by_proc.h"

void mf_capture_by_proc(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position)
{
	struct mf_program *program = capture->program;
	struct mf_instant *instant = &attempt->instant;
	struct mf_proc_status status = { 0 };
	if (!mf_proc_thread_read_status(&attempt->thread->proc, &status))
		attempt->doubts |= MF_DOUBT_STATE_UNREADABLE;
	bool is_stopped = status.state == 'T' || status.state == 't';
	mf_attempt_begin_copy(capture, attempt, MF_WAY_PROC, position,
			      is_stopped ? MF_THREAD_STOPPED : MF_THREAD_BLOCKED);
	instant->uninterruptible = status.state == 'D';
	mf_use_kept_registers(&attempt->thread->kept, instant);
	mf_instant_copy_runtimes(instant, program);
	mf_instant_copy_far_stack(instant, program);
	if (mf_thread_has_run(attempt->thread))
		attempt->doubts |= MF_DOUBT_THREAD_RAN;
	// The direct path is the reference, so it gets the registers through ptrace wherever that disturbs nothing.
	if (is_stopped && program->flags & MF_NO_CACHE && !(program->flags & MF_PYTHON_ONLY))
		attempt->doubts |= MF_DOUBT_NEEDS_REGISTERS;
}
