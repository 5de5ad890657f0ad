// interpret.c: turns what a take has copied into the thread's view. The thread may be running again by now.
#include "arch/syscalls.h"
#include "instant/libraries.h"
#include "process/process.h"
#include "stack/filter.h"
#include "target/code.h"

// How far below its deepest known point a stack still counts as the same one.
#define HOME_MARGIN (256 * MF_KIB)
#define FAR_STACK_GROWTH 4
#define MAX_FAR_STACK (16 * MF_MIB)

static void remember_home(struct mf_process *process, struct mf_take *take)
{
	struct mf_span *known_stack = &take->thread->known_stack;
	uint64_t top = take->native.frames.items[take->native.frames.count - 1].sp + MF_WORD;
	uint64_t sp = take->held.position.registers.value[MF_SP];
	bool is_main;
	struct mf_span room = mf_mappings_stack(&process->target->mappings, top - MF_WORD, &is_main);
	if (!mf_span_holds(room, sp) || sp >= top)
		return;
	uint64_t bottom = sp - MF_MIN(sp - room.start, HOME_MARGIN);
	*known_stack = (struct mf_span){ known_stack->end == top ? MF_MIN(known_stack->start, bottom) : bottom, top };
}

static bool may_stop_for_registers(const struct mf_take *take, unsigned flags)
{
	return flags & MF_FINISH_MAY_STOP && take->held.position.registers.known != MF_ALL_REGISTERS &&
	       mf_proc_thread_stop_is_unnoticed(&take->thread->proc, &take->held.position);
}

static void walk(struct mf_process *process, struct mf_take *take, unsigned walk_flags)
{
	if (!mf_take_steps_through_ptrace(process, take))
		mf_walk(&process->walker, mf_take_guide(process, take), &take->held.position.registers, &take->snapshot,
			walk_flags | (process->flags & MF_NO_CACHE ? MF_WALK_DIRECT : 0), &take->native);
}

static bool finds_new_code(struct mf_process *process, const struct mf_native_stack *native)
{
	if (mf_had_trouble(native, MF_UNWIND_NOT_CODE))
		return mf_process_find_new_code(process, MF_SUSPICION_UNMAPPED_CODE);
	return mf_had_trouble(native, MF_UNWIND_NO_INFO) && mf_process_find_new_code(process, MF_SUSPICION_WEAK);
}

// The walk during a stop ends at generated code, so it cannot find the stack beyond by itself.
static void remember_far_stack(struct mf_process *process, struct mf_take *take)
{
	struct mf_span *far = &take->thread->far_stack;
	uint64_t missed = mf_snapshot_missed_stack(&take->snapshot);
	bool is_main;
	struct mf_span room = mf_mappings_stack(&process->target->mappings, missed, &is_main);
	if (!room.end)
		return;
	struct mf_span wanted = mf_stack_extent(process->target, mf_page_start(missed));
	if (mf_span_holds(room, far->start) && missed >= far->end && missed - far->start < MAX_FAR_STACK)
		wanted = (struct mf_span){ far->start,
					   MF_MIN(room.end, wanted.end + FAR_STACK_GROWTH * mf_span_size(*far)) };
	*far = wanted;
}

static enum mf_outcome unwind(struct mf_process *process, struct mf_take *take, unsigned flags)
{
	struct mf_native_stack *native = &take->native;
	// The direct path is the reference, so it takes a thread that is stopped anyway through ptrace.
	if (process->flags & MF_NO_CACHE && take->state == MF_THREAD_STOPPED && !take->we_stopped_it &&
	    flags & MF_FINISH_MAY_STOP)
		return MF_OUTCOME_NEEDS_STOP;
	if (!mf_take_steps_through_ptrace(process, take))
		mf_code_map_begin_instant(process->code_map);
	walk(process, take, 0);
	if (finds_new_code(process, native)) {
		// What is mapped now need not be what was at the stop.
		if ((mf_take_steps_through_ptrace(process, take) || take->state == MF_THREAD_RUNNING) &&
		    flags & MF_FINISH_MAY_RETRY)
			return MF_OUTCOME_AGAIN;
		walk(process, take, 0);
	}
	// The new code may have come only after the stop.
	if (mf_code_map_saw_change(process->code_map) && take->state == MF_THREAD_RUNNING &&
	    flags & MF_FINISH_MAY_RETRY)
		return MF_OUTCOME_AGAIN;
	if (native->troubles && take->snapshot.miss_count) {
		take->thread->leaves_known_stack |= take->at_home;
		remember_far_stack(process, take);
		if (flags & MF_FINISH_MAY_RETRY)
			return MF_OUTCOME_AGAIN;
	}
	if (mf_had_trouble(native, MF_UNWIND_NEEDS_REGISTER)) {
		if (may_stop_for_registers(take, flags))
			return MF_OUTCOME_NEEDS_STOP;
		walk(process, take, MF_WALK_GUESS);
	}
	if (native->end == MF_UNWIND_ROOT)
		remember_home(process, take);
	return MF_OUTCOME_DONE;
}

static enum mf_outcome resolve(struct mf_process *process, struct mf_take *take, const struct mf_native_stack *native,
			       unsigned flags)
{
	take->python = (struct mf_python_stack){ .frames = take->python.frames };
	take->python.frames.count = 0;
	if (take->epoch != process->epoch || (process->runtime && !take->capture))
		return MF_OUTCOME_AGAIN;
	if (!process->runtime)
		return MF_OUTCOME_DONE;
	switch (process->runtime->ops->resolve(process->runtime, &take->held, &take->snapshot, take->capture, native,
					       &take->python)) {
	case MF_VERDICT_NEEDS_UNWINDING:
		if (flags & MF_FINISH_MAY_DROP)
			return MF_OUTCOME_DROP;
		__attribute__((fallthrough));
	case MF_VERDICT_DOUBTFUL:
		return flags & MF_FINISH_MAY_RETRY && take->state == MF_THREAD_RUNNING ? MF_OUTCOME_AGAIN :
											 MF_OUTCOME_DONE;
	case MF_VERDICT_NEEDS_REGISTERS:
		return may_stop_for_registers(take, flags) ? MF_OUTCOME_NEEDS_STOP : MF_OUTCOME_DONE;
	case MF_VERDICT_STALE:
		return MF_OUTCOME_AGAIN;
	default:
		return MF_OUTCOME_DONE;
	}
}

static const char *syscall_name(struct mf_process *process, long number)
{
	if (number == MF_NO_SYSCALL)
		return NULL;
	const char *name = mf_syscall_name(number);
	return name ? name : mf_pool_format(&process->strings, "syscall %ld", number);
}

static bool store_view(struct mf_process *process, struct mf_take *take)
{
	struct mf_tracked_thread *thread = take->thread;
	size_t most = take->merged.frames.count;
	if (!mf_vec_reserve(&thread->sites, most) || !mf_vec_reserve(&thread->identities, most))
		return false;
	thread->view = (struct mf_thread){
		.tid = thread->proc.tid,
		.state = take->state,
		.syscall = syscall_name(process, mf_syscall_before_restart(process->target, &take->held.position)),
		.gil = take->python.holds_gil ? MF_GIL_HELD : MF_GIL_NONE,
		.complete = true,
		.sites = thread->sites.items,
		.collecting = take->python.collecting,
		.uninterruptible = take->uninterruptible,
	};
	MF_EACH(frame, &take->merged.frames) {
		if (frame->hidden)
			continue;
		thread->identities.items[thread->view.depth] = frame->python ? frame->python->identity : 0;
		thread->sites.items[thread->view.depth++] = frame->site->id;
		if (thread->view.complete && frame->site->key.kind == MF_FRAME_GAP) {
			thread->view.complete = false;
			thread->view.gap_reason = frame->site->key.text;
		}
	}
	thread->runs_python = take->python.runs_python;
	thread->has_python_frames = take->python.frames.count > 0;
	thread->stack_is_current = !take->we_stopped_it && take->epoch == process->epoch;
	return true;
}

enum mf_outcome mf_take_finish(struct mf_process *process, struct mf_take *take, unsigned flags)
{
	const struct mf_native_stack *native = process->flags & MF_PYTHON_ONLY ? NULL : &take->native;
	unsigned fetches = take->snapshot.fetches;
	enum mf_outcome outcome = native ? unwind(process, take, flags) : MF_OUTCOME_DONE;
	if (outcome == MF_OUTCOME_DONE)
		outcome = resolve(process, take, native, flags);
	if (take->held.position.cut_short && take->state != MF_THREAD_STOPPED)
		mf_notice(&process->notices,
			  "a stop met a thread inside a system call, and may be why that call returned "
			  "early (EINTR or a short count), as it would after SIGSTOP and SIGCONT");
	if (take->we_stopped_it && take->state != MF_THREAD_RUNNING)
		mf_take_keep_registers(take);
	mf_snapshot_update_forecast(&take->snapshot, &take->thread->forecast);
	if (outcome != MF_OUTCOME_DONE)
		return outcome;
	if (!process->frozen && take->snapshot.fetches != fetches && mf_thread_has_run(take->thread))
		return MF_OUTCOME_AGAIN;

	if (!mf_merge(&process->sites, process->runtime, native, &take->python, &take->merged))
		return MF_OUTCOME_AGAIN;
	enum mf_library_check libraries = process->frozen ? MF_LIBRARIES_IN_PLACE : mf_check_libraries(process, take);
	if (libraries == MF_LIBRARIES_REPLACED) {
		mf_process_distrust_code(process);
		return MF_OUTCOME_AGAIN;
	}
	// Reading a new library takes long enough for it to have come back since the stop.
	if (libraries == MF_LIBRARIES_NEW && !process->sites.keeps_generated_pcs && take->state == MF_THREAD_RUNNING)
		return MF_OUTCOME_AGAIN;
	if (!(process->flags & MF_ALL_FRAMES))
		mf_filter(&take->merged);
	return store_view(process, take) ? MF_OUTCOME_DONE : MF_OUTCOME_AGAIN;
}

void mf_view_without_stack(struct mf_process *process, struct mf_tracked_thread *thread, enum mf_thread_state state,
			   const char *reason)
{
	const struct mf_site_record *gap = reason ? mf_sites_gap(&process->sites, reason) : NULL;
	thread->sites.count = 0;
	thread->view = (struct mf_thread){
		.tid = thread->proc.tid, .state = state, .complete = !reason, .gap_reason = reason
	};
	if (gap && mf_vec_push(&thread->sites, gap->id)) {
		thread->view.sites = thread->sites.items;
		thread->view.depth = 1;
	}
	thread->runs_python = thread->has_python_frames = false;
	thread->position = (struct mf_position){ .syscall = MF_NO_SYSCALL };
	thread->copies++;
}
