#include "stack/take.h"

#include "runtime/thread_descriptor.h"
#include "stack/filter.h"
#include "stack/libraries.h"
#include "stack/process.h"
#include "target/x86_64_syscalls.h"

// How far below its deepest known point a stack still counts as the same one.
#define HOME_MARGIN (256 * MF_KIB)
#define FAR_STACK_GROWTH 4
#define MAX_FAR_STACK (16 * MF_MIB)

static void drop_capture(struct mf_take *take)
{
	if (take->capture)
		take->capture_owner->destroy_capture(take->capture);
	take->capture = NULL;
}

void mf_take_prepare(struct mf_process *process, struct mf_take *take, struct mf_tracked_thread *thread)
{
	take->thread = thread;
	take->epoch = process->epoch;
	take->uninterruptible = false;
	mf_snapshot_prepare(&take->snapshot, process->target, &thread->forecast);
	if (process->runtime && (!take->capture || take->capture_owner != process->runtime->ops)) {
		drop_capture(take);
		take->capture_owner = process->runtime->ops;
		take->capture = take->capture_owner->create_capture();
	}
}

static bool steps_through_ptrace(const struct mf_process *process, const struct mf_take *take)
{
	return take->we_stopped_it && process->flags & MF_NO_CACHE;
}

static bool hash_stack(const struct mf_take *take, uint64_t size, uint64_t *ret)
{
	uint64_t sp = take->held.position.registers.value[MF_RSP];
	const struct mf_window *window = take->snapshot.windows.items;
	if (!take->snapshot.windows_used || !mf_span_holds(window->span, sp) || size > window->span.end - sp)
		return false;
	*ret = mf_hash_bytes(window->bytes + (sp - window->span.start), size);
	return true;
}

static void keep_registers(struct mf_take *take)
{
	struct mf_tracked_thread *thread = take->thread;
	uint64_t sp = take->held.position.registers.value[MF_RSP];
	uint64_t size = (mf_span_holds(thread->home, sp) ? thread->home.end : take->held.stack.end) - sp;
	if (take->snapshot.windows_used)
		size = MF_MIN(size, take->snapshot.windows.items[0].span.end - sp);
	thread->kept.registers = take->held.position.registers;
	thread->kept.stack_size = hash_stack(take, size, &thread->kept.stack_hash) ? size : 0;
}

static void use_kept_registers(struct mf_take *take)
{
	const struct mf_kept_registers *kept = &take->thread->kept;
	struct mf_position *position = &take->held.position;
	uint64_t hash;
	if (!kept->stack_size || kept->registers.value[MF_RSP] != position->registers.value[MF_RSP] ||
	    kept->registers.value[MF_RIP] != position->registers.value[MF_RIP] ||
	    !hash_stack(take, kept->stack_size, &hash) || hash != kept->stack_hash)
		return;
	position->registers = kept->registers;
}

static struct mf_guide guide_for(const struct mf_process *process, const struct mf_take *take)
{
	if (!process->runtime || !take->capture || take->epoch != process->epoch)
		return (struct mf_guide){ 0 };
	return (struct mf_guide){ &process->runtime->ops->guide, process->runtime, take->capture };
}

// The callers may be on another stack, or beyond what was copied of this one.
static void copy_far_stack(struct mf_process *process, struct mf_take *take)
{
	if (take->thread->far_stack.end)
		mf_snapshot_add_stack(&take->snapshot, take->thread->far_stack);
	mf_walk(&process->walker, (struct mf_guide){ 0 }, &take->held.position.registers, &take->snapshot,
		MF_WALK_KNOWN_RULES, &take->native);
}

static void copy(struct mf_process *process, struct mf_take *take, const struct mf_position *position)
{
	struct mf_tracked_thread *thread = take->thread;
	bool unwinds = !(process->flags & MF_PYTHON_ONLY);
	uint64_t sp = position->registers.value[MF_RSP];
	thread->position = *position;
	thread->copies++;
	take->at_home = mf_span_holds(thread->home, sp);
	take->held = (struct mf_held_thread){
		.inner_tid = thread->task.inner_tid,
		.position = *position,
		.stack =
			take->at_home ? (struct mf_span){ sp, thread->home.end } : mf_stack_extent(process->target, sp),
	};
	mf_snapshot_open(&take->snapshot, unwinds ? take->held.stack : (struct mf_span){ 0 });
	mf_copy_library_starts(take);
	if (!take->we_stopped_it)
		use_kept_registers(take);
	if (process->runtime && take->capture)
		process->runtime->ops->capture(process->runtime, &take->held, &take->snapshot, take->capture);

	if (unwinds && steps_through_ptrace(process, take)) {
		mf_code_map_begin_instant(process->code_map);
		mf_walk_stopped_thread(&process->walker, guide_for(process, take), thread->task.tid, &take->native);
	} else if (unwinds && !process->still && (!take->at_home || thread->leaves_home)) {
		copy_far_stack(process, take);
	}
}

void mf_take_copy_stopped(struct mf_process *process, struct mf_take *take, const struct mf_position *position,
			  bool job_stopped)
{
	take->we_stopped_it = true;
	take->state = position->syscall == MF_NO_SYSCALL ? MF_THREAD_RUNNING : MF_THREAD_BLOCKED;
	if (job_stopped)
		take->state = MF_THREAD_STOPPED;
	copy(process, take, position);
	take->snapshot.open = false;
}

bool mf_take_copy_waiting(struct mf_process *process, struct mf_take *take, const struct mf_position *position)
{
	struct mf_proc_status status;
	if (!mf_task_read_status(&take->thread->task, &status))
		return false;
	take->we_stopped_it = false;
	take->state = status.state == 'T' || status.state == 't' ? MF_THREAD_STOPPED : MF_THREAD_BLOCKED;
	take->uninterruptible = status.state == 'D';
	copy(process, take, position);
	return !mf_thread_has_run(take->thread);
}

static void remember_home(struct mf_process *process, struct mf_take *take)
{
	struct mf_span *home = &take->thread->home;
	uint64_t top = take->native.frames.items[take->native.frames.count - 1].sp + MF_WORD;
	uint64_t sp = take->held.position.registers.value[MF_RSP];
	bool is_main;
	struct mf_span room = mf_mappings_stack(&process->target->mappings, top - MF_WORD, &is_main);
	if (!mf_span_holds(room, sp) || sp >= top)
		return;
	uint64_t bottom = sp - MF_MIN(sp - room.start, HOME_MARGIN);
	*home = (struct mf_span){ home->end == top ? MF_MIN(home->start, bottom) : bottom, top };
}

static bool may_stop_for_registers(const struct mf_take *take, unsigned flags)
{
	return flags & MF_FINISH_MAY_STOP && take->held.position.registers.known != MF_ALL_REGISTERS &&
	       mf_task_stop_is_unnoticed(&take->thread->task, &take->held.position);
}

static void walk(struct mf_process *process, struct mf_take *take, unsigned walk_flags)
{
	if (!steps_through_ptrace(process, take))
		mf_walk(&process->walker, guide_for(process, take), &take->held.position.registers, &take->snapshot,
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
	uint64_t missed = take->snapshot.missed_stack;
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
	if (!steps_through_ptrace(process, take))
		mf_code_map_begin_instant(process->code_map);
	walk(process, take, 0);
	if (finds_new_code(process, native)) {
		// What is mapped now need not be what was at the stop.
		if ((steps_through_ptrace(process, take) || take->state == MF_THREAD_RUNNING) &&
		    flags & MF_FINISH_MAY_RETRY)
			return MF_OUTCOME_AGAIN;
		walk(process, take, 0);
	}
	// The new code may have come only after the stop.
	if (mf_code_map_saw_change(process->code_map) && take->state == MF_THREAD_RUNNING &&
	    flags & MF_FINISH_MAY_RETRY)
		return MF_OUTCOME_AGAIN;
	if (native->troubles && take->snapshot.missed) {
		take->thread->leaves_home |= take->at_home;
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
	take->snapshot.missed = false;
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
		.tid = thread->task.tid,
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
	thread->view_is_current = !take->we_stopped_it && take->epoch == process->epoch;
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
		keep_registers(take);
	mf_snapshot_update_forecast(&take->snapshot, &take->thread->forecast);
	if (outcome != MF_OUTCOME_DONE)
		return outcome;
	if (!process->still && take->snapshot.fetches != fetches && mf_thread_has_run(take->thread))
		return MF_OUTCOME_AGAIN;

	if (!mf_merge(&process->sites, process->runtime, native, &take->python, &take->merged))
		return MF_OUTCOME_AGAIN;
	if (!process->still && !mf_libraries_were_in_place(process, take)) {
		mf_process_distrust_code(process);
		return MF_OUTCOME_AGAIN;
	}
	if (!(process->flags & MF_ALL_FRAMES))
		mf_filter(&take->merged);
	return store_view(process, take) ? MF_OUTCOME_DONE : MF_OUTCOME_AGAIN;
}

bool mf_take_still(struct mf_process *process, struct mf_tracked_thread *thread, const struct mf_position *position)
{
	// The first may only teach the runtime what it needs for the second.
	enum { ATTEMPTS = 3 };
	struct mf_take *take = &process->take;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		mf_take_prepare(process, take, thread);
		take->we_stopped_it = false;
		take->state = position->syscall == MF_NO_SYSCALL ? MF_THREAD_RUNNING : MF_THREAD_BLOCKED;
		// A debugger outside the target's pid namespace has other ids.
		take->snapshot.open = true;
		pid_t inner_tid = mf_descriptor_tid(&take->snapshot, position->thread_pointer);
		thread->task.inner_tid = inner_tid ? inner_tid : thread->task.tid;
		copy(process, take, position);
		if (mf_take_finish(process, take, 0) == MF_OUTCOME_DONE)
			return true;
	}
	return false;
}

void mf_take_free(struct mf_take *take)
{
	drop_capture(take);
	mf_snapshot_free(&take->snapshot);
	mf_vec_free(&take->native.frames);
	mf_vec_free(&take->python.frames);
	mf_vec_free(&take->merged.frames);
}

void mf_view_without_stack(struct mf_process *process, struct mf_tracked_thread *thread, enum mf_thread_state state,
			   const char *reason)
{
	const struct mf_site_record *gap = reason ? mf_sites_gap(&process->sites, reason) : NULL;
	thread->sites.count = 0;
	thread->view = (struct mf_thread){
		.tid = thread->task.tid, .state = state, .complete = !reason, .gap_reason = reason
	};
	if (gap && mf_vec_push(&thread->sites, gap->id)) {
		thread->view.sites = thread->sites.items;
		thread->view.depth = 1;
	}
	thread->runs_python = thread->has_python_frames = false;
	thread->position = (struct mf_position){ .syscall = MF_NO_SYSCALL };
	thread->copies++;
}
