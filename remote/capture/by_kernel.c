#include "capture/by_kernel.h"

#include "capture/by_proc.h"
#include "instant/libraries.h"
#include "target/stopped_call.h"

static bool plan_is_outdated(const struct mf_capture *capture)
{
	const struct mf_kernel_way *kernel = &capture->kernel;
	return kernel->program_started_at != capture->program->started_at ||
	       kernel->runtimes_generation != capture->program->runtimes.generation;
}

static bool place_order(struct mf_capture *capture)
{
	struct mf_kernel_way *kernel = &capture->kernel;
	struct mf_plan plan = { .memo = kernel->memo };
	mf_plan_library_headers(&kernel->hints, &plan);
	mf_label runtimes_start = mf_plan_label(&plan);
	mf_plan_place(&plan, runtimes_start);
	bool has_plan = mf_runtimes_write_plan(&capture->program->runtimes, &plan);
	if (kernel->flags & MF_ORDER_BY_CLOCK)
		mf_plan_repeat_for_callers(&plan, runtimes_start, &kernel->callers);
	if (!has_plan)
		mf_log(&capture->program->notices->log,
		       "the runtime has no plan for the kernel, so threads are stopped");
	if (plan.is_too_long) {
		mf_notice(capture->program->notices,
			  "process %d has too many Pythons for the kernel's copy, so its threads are stopped",
			  capture->program->target->pid);
		plan = (struct mf_plan){ 0 };
		has_plan = false;
	}
	// Without the clock an order does nothing.
	return mf_client_order(kernel->client, &plan, has_plan ? kernel->flags : 0) && has_plan;
}

void mf_kernel_update_order(struct mf_capture *capture)
{
	struct mf_kernel_way *kernel = &capture->kernel;
	const struct mf_program *program = capture->program;
	if (!kernel->copier || !mf_copier_is_loaded(kernel->copier))
		return;
	if (!kernel->client && !(kernel->client = mf_client_create(kernel->copier, (struct mf_live *)program->target)))
		return;
	uint32_t flags = (kernel->wants_clock && mf_copier_has_clock(kernel->copier) ? MF_ORDER_BY_CLOCK : 0) |
			 (mf_program_unwinds(program) ? MF_ORDER_STACK : 0) |
			 (program->flags & MF_VFORK_CHILDREN ? MF_ORDER_VFORKS : 0) |
			 (program->flags & MF_KERNEL_FRAMES ? MF_ORDER_KERNEL_FRAMES : 0);
	if (plan_is_outdated(capture)) {
		kernel->memo = mf_client_renew(kernel->client);
		if (program->purpose == MF_FOR_SAMPLE && flags & MF_ORDER_STACK)
			mf_remember_plugins(capture->program, &kernel->hints);
	} else if (mf_client_has_order(kernel->client) && flags == kernel->flags &&
		   kernel->headers_ordered == kernel->hints.headers_seen &&
		   memcmp(&kernel->callers_ordered, &kernel->callers, sizeof kernel->callers) == 0) {
		return;
	}
	kernel->callers_ordered = kernel->callers;
	kernel->program_started_at = program->started_at;
	kernel->runtimes_generation = program->runtimes.generation;
	kernel->headers_ordered = kernel->hints.headers_seen;
	kernel->flags = flags;
	kernel->is_ready = place_order(capture);
}

bool mf_kernel_wants_load(const struct mf_capture *capture)
{
	const struct mf_kernel_way *kernel = &capture->kernel;
	return kernel->copier && !kernel->client && mf_runtimes_have_plans(&capture->program->runtimes);
}

bool mf_kernel_get_ready(struct mf_capture *capture)
{
	struct mf_kernel_way *kernel = &capture->kernel;
	const char *refusal = mf_kernel_wants_load(capture) ? mf_copier_refusal(kernel->copier) : NULL;
	if (refusal) {
		mf_log(&capture->program->notices->log, "threads are stopped, since %s", refusal);
		kernel->copier = NULL;
	}
	mf_kernel_update_order(capture);
	return kernel->is_ready;
}

static void name_kernel_frames(struct mf_capture *capture, struct mf_instant *instant,
			       const struct mf_thread_facts *facts, bool was_requested)
{
	static const char *const interrupt_entries[] = { MF_KERNEL_INTERRUPT_ENTRIES, NULL };
	struct mf_kernel_frames *frames = &instant->kernel_frames;
	for (size_t i = 0; i < facts->kernel_depth; i++) {
		// A return address may lie just past its function's end.
		const char *name = mf_client_kernel_name(capture->kernel.client, facts->kernel_frames[i] - (i > 0),
							 &capture->program->strings);
		if (!name || !mf_vec_push(&frames->names, name))
			return;
		if (was_requested && mf_matches_any(name, interrupt_entries)) {
			frames->names.count = 0; // the frames so far are those of our own request
			was_requested = false;
		}
	}
	if (was_requested)
		frames->names.count = 0;
}

static void take_copy(struct mf_capture *capture, struct mf_attempt *attempt, struct mf_copy *copy)
{
	struct mf_instant *instant = &attempt->instant;
	instant->hints = &capture->kernel.hints;
	mf_instant_adopt_copy(instant, capture->program, copy);
	if (mf_copy_facts(copy)->serial != capture->kernel.memo.serial || plan_is_outdated(capture))
		attempt->doubts |= MF_DOUBT_RUNTIME_CHANGED;
	else
		mf_instant_copy_runtimes(instant, capture->program);
}

static void adopt(struct mf_capture *capture, struct mf_attempt *attempt, enum mf_way way, struct mf_copy *copy)
{
	struct mf_instant *instant = &attempt->instant;
	const struct mf_thread_facts *facts = mf_copy_facts(copy);
	struct mf_position position = mf_position_from_facts(facts);
	mf_attempt_begin(attempt, way, &position, MF_THREAD_RUNNING);
	instant->thread.inner_tid = facts->inner_tid;
	name_kernel_frames(capture, instant, facts, way == MF_WAY_INTERRUPT);
	take_copy(capture, attempt, copy);
}

bool mf_capture_by_kernel(struct mf_capture *capture, struct mf_attempt *attempt)
{
	struct mf_thread_facts facts;
	if (!mf_client_find_thread(capture->kernel.client, attempt->thread->proc.tid, &facts))
		return false;
	struct mf_position position = mf_position_from_facts(&facts);
	struct mf_copy *copy = facts.is_on_cpu ? mf_client_copy_now(capture->kernel.client, &facts) : NULL;
	if (copy) {
		adopt(capture, attempt, MF_WAY_INTERRUPT, copy);
	} else if (facts.is_on_cpu) {
		mf_attempt_begin(attempt, MF_WAY_INTERRUPT, &position, MF_THREAD_RUNNING);
		attempt->doubts |= MF_DOUBT_THREAD_RAN;
	} else {
		mf_capture_queued(capture, attempt, &position);
		name_kernel_frames(capture, &attempt->instant, &facts, false);
	}
	return true;
}

bool mf_locate_by_kernel(struct mf_capture *capture, const struct mf_tracked_thread *thread, struct mf_position *ret)
{
	struct mf_thread_facts facts;
	if (!mf_client_find_thread(capture->kernel.client, thread->proc.tid, &facts))
		return false;
	*ret = mf_position_from_facts(&facts);
	ret->syscall = ret->leaves_syscall ? ret->left_syscall : MF_NO_SYSCALL; // the call has no result yet
	mf_find_stopped_call(capture->program->target, ret);
	return true;
}

void mf_capture_waiting(struct mf_capture *capture, struct mf_attempt *attempt, const struct mf_position *position,
			bool wants_registers)
{
	struct mf_thread_facts facts;
	bool is_found = capture->kernel.is_ready && (wants_registers || capture->program->flags & MF_KERNEL_FRAMES) &&
			mf_client_find_thread(capture->kernel.client, attempt->thread->proc.tid, &facts);
	struct mf_position whole = is_found ? mf_position_from_facts(&facts) : *position;
	whole.syscall = position->syscall;
	// If the thread has woken meanwhile, this finds out.
	mf_capture_by_proc(capture, attempt, &whole);
	if (is_found)
		name_kernel_frames(capture, &attempt->instant, &facts, false);
}

void mf_capture_from_clock(struct mf_capture *capture, struct mf_attempt *attempt, struct mf_copy *copy)
{
	adopt(capture, attempt, MF_WAY_CLOCK, copy);
}

void mf_glimpse_from_clock(struct mf_capture *capture, struct mf_tracked_thread *thread, struct mf_copy *caller)
{
	struct mf_attempt *attempt = &capture->attempt;
	struct mf_position position = { .thread_pointer = caller->caller, .syscall = MF_NO_SYSCALL };
	mf_attempt_plan(capture, attempt, thread);
	mf_attempt_begin(attempt, MF_WAY_GLIMPSE, &position, MF_THREAD_RUNNING);
	take_copy(capture, attempt, caller);
	if (mf_attempt_judge(capture, attempt, 0, false) != MF_ACCEPT)
		mf_thread_lose_stack(thread, capture->program, MF_THREAD_RUNNING, mf_doubts_text(attempt->doubts));
}
