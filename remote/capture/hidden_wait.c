#include "capture/hidden_wait.h"

#include "capture/by_kernel.h"
#include "capture/care.h"
#include "capture/glimpse.h"

#include <errno.h>

bool mf_reveal_wait(struct mf_capture *capture, struct mf_tracked_thread *thread, struct mf_position *position)
{
	// /proc may not say which call a stopped thread is in.
	if (MF_SYSCALL_REWIND && position->syscall == MF_NO_SYSCALL &&
	    position->registers.value[MF_PC] == thread->last_stop.position.registers.value[MF_PC] &&
	    mf_recall_stop(&thread->last_stop, &thread->proc, position))
		return true;
	return !mf_wait_is_hidden(position) || mf_recall_stop(&thread->last_stop, &thread->proc, position) ||
	       (mf_kernel_get_ready(capture) && mf_locate_by_kernel(capture, thread, position));
}

bool mf_hidden_wait_suits_stop(const struct mf_capture *capture, const struct mf_tracked_thread *thread,
			       const struct mf_position *position)
{
	// A dump also says what the thread waits for, which takes the registers.
	const struct mf_program *program = capture->program;
	bool glimpse_will_do = program->purpose == MF_FOR_SAMPLE && !mf_program_unwinds(program) &&
			       mf_runtimes_have_plans(&program->runtimes);
	return !glimpse_will_do && mf_thread_may_stop_in_wait(thread, position);
}

static void explain_once(struct mf_capture *capture, const struct mf_proc_thread *thread)
{
	struct mf_program *program = capture->program;
	if (capture->knows_of_hidden_waits)
		return;
	capture->knows_of_hidden_waits = true;
	const char *loss = mf_runtimes_have_plans(&program->runtimes) ? "no native frames" : "no frames";
	if (thread->syscall_errno == ENOENT)
		mf_notice(
			program->notices,
			"this kernel's /proc does not say where a thread waits, so a waiting thread has %s unless its "
			"process is stopped (kill -STOP, which can itself cut a call short)",
			loss);
	else
		mf_notice(program->notices,
			  "/proc does not let us see where the threads of process %d wait, so some have %s%s",
			  program->target->pid, loss,
			  thread->syscall_errno == EACCES ? "; add the capability CAP_DAC_READ_SEARCH" : "");
}

static const char *reason_for(char state)
{
	if (state == 'D')
		return "the thread's registers cannot be had while it is in state D";
	return state == 't' ? MF_HELD_BY_ANOTHER_TRACER : MF_STOP_MIGHT_HARM;
}

void mf_glimpse_hidden_wait(struct mf_capture *capture, struct mf_tracked_thread *thread)
{
	struct mf_proc_status status = { 0 };
	mf_proc_thread_read_status(&thread->proc, &status);
	mf_glimpse(capture, thread);
	mf_confirm_glimpse(capture, thread, reason_for(status.state));
	struct mf_thread *result = &thread->stack.result;
	result->state = status.state == 'T' || status.state == 't' ? MF_THREAD_STOPPED : MF_THREAD_BLOCKED;
	result->uninterruptible = status.state == 'D';
	if (!mf_thread_has_run(thread))
		thread->stack_generation = capture->program->generation;
	if (!result->complete)
		explain_once(capture, &thread->proc);
}
