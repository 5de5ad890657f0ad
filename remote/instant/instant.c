#include "instant/instant.h"

#include "instant/libraries.h"
#include "process/process.h"
#include "runtime/thread_descriptor.h"

static void drop_capture(struct mf_take *take)
{
	if (take->capture)
		take->capture_owner->destroy_copy(take->capture);
	take->capture = NULL;
}

void mf_take_prepare(struct mf_process *process, struct mf_take *take, struct mf_tracked_thread *thread)
{
	take->thread = thread;
	take->epoch = process->epoch;
	take->uninterruptible = false;
	mf_snapshot_plan(&take->snapshot, process->target, &thread->forecast);
	if (process->runtime && (!take->capture || take->capture_owner != process->runtime->ops)) {
		drop_capture(take);
		take->capture_owner = process->runtime->ops;
		take->capture = take->capture_owner->create_copy();
	}
}

bool mf_take_steps_through_ptrace(const struct mf_process *process, const struct mf_take *take)
{
	return take->we_stopped_it && process->flags & MF_NO_CACHE;
}

static bool hash_stack(const struct mf_take *take, uint64_t size, uint64_t *ret)
{
	uint64_t sp = take->held.position.registers.value[MF_SP];
	const struct mf_window *window = take->snapshot.windows.items;
	if (!take->snapshot.windows_used || !mf_span_holds(window->span, sp) || size > window->span.end - sp)
		return false;
	*ret = mf_hash_bytes(window->bytes + (sp - window->span.start), size);
	return true;
}

void mf_take_keep_registers(struct mf_take *take)
{
	struct mf_tracked_thread *thread = take->thread;
	uint64_t sp = take->held.position.registers.value[MF_SP];
	uint64_t size = (mf_span_holds(thread->known_stack, sp) ? thread->known_stack.end : take->held.stack.end) - sp;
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
	if (!kept->stack_size || kept->registers.value[MF_SP] != position->registers.value[MF_SP] ||
	    kept->registers.value[MF_PC] != position->registers.value[MF_PC] ||
	    !hash_stack(take, kept->stack_size, &hash) || hash != kept->stack_hash)
		return;
	position->registers = kept->registers;
}

struct mf_unwind_hooks mf_take_guide(const struct mf_process *process, const struct mf_take *take)
{
	if (!process->runtime || !take->capture || take->epoch != process->epoch)
		return (struct mf_unwind_hooks){ 0 };
	return (struct mf_unwind_hooks){ &process->runtime->ops->hooks, process->runtime, take->capture };
}

// The callers may be on another stack, or beyond what was copied of this one.
static void copy_far_stack(struct mf_process *process, struct mf_take *take)
{
	if (take->thread->far_stack.end)
		mf_snapshot_add_stack(&take->snapshot, take->thread->far_stack);
	mf_walk(&process->walker, (struct mf_unwind_hooks){ 0 }, &take->held.position.registers, &take->snapshot,
		MF_WALK_KNOWN_RULES, &take->native);
}

static void copy(struct mf_process *process, struct mf_take *take, const struct mf_position *position)
{
	struct mf_tracked_thread *thread = take->thread;
	bool unwinds = !(process->flags & MF_PYTHON_ONLY);
	uint64_t sp = position->registers.value[MF_SP];
	thread->position = *position;
	thread->copies++;
	take->at_home = mf_span_holds(thread->known_stack, sp);
	take->held = (struct mf_held_thread){
		.inner_tid = thread->proc.inner_tid,
		.position = *position,
		.stack = take->at_home ? (struct mf_span){ sp, thread->known_stack.end } :
					 mf_stack_extent(process->target, sp),
	};
	mf_snapshot_open(&take->snapshot, unwinds ? take->held.stack : (struct mf_span){ 0 });
	mf_copy_library_starts(take);
	if (!take->we_stopped_it)
		use_kept_registers(take);
	if (process->runtime && take->capture)
		process->runtime->ops->copy(process->runtime, &take->held, &take->snapshot, take->capture);

	if (unwinds && mf_take_steps_through_ptrace(process, take)) {
		mf_code_map_begin_instant(process->code_map);
		mf_walk_stopped_thread(&process->walker, mf_take_guide(process, take), thread->proc.tid, &take->native);
	} else if (unwinds && !process->frozen && (!take->at_home || thread->leaves_known_stack)) {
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
	mf_snapshot_close(&take->snapshot);
}

bool mf_take_copy_waiting(struct mf_process *process, struct mf_take *take, const struct mf_position *position)
{
	struct mf_proc_status status;
	if (!mf_proc_thread_read_status(&take->thread->proc, &status))
		return false;
	take->we_stopped_it = false;
	take->state = status.state == 'T' || status.state == 't' ? MF_THREAD_STOPPED : MF_THREAD_BLOCKED;
	take->uninterruptible = status.state == 'D';
	copy(process, take, position);
	return !mf_thread_has_run(take->thread);
}

bool mf_take_still(struct mf_process *process, struct mf_tracked_thread *thread, const struct mf_position *position)
{
	// The first may only teach the runtime what it needs for the second.
	enum { ATTEMPTS = 3 };
	struct mf_take *take = &process->take;
	// A debugger outside the target's pid namespace has other ids.
	mf_snapshot_cache_present(&take->snapshot, process->target);
	pid_t inner_tid = mf_descriptor_tid(&take->snapshot, mf_descriptor_of_thread_pointer(position->thread_pointer));
	thread->proc.inner_tid = inner_tid ? inner_tid : thread->proc.tid;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		mf_take_prepare(process, take, thread);
		take->we_stopped_it = false;
		take->state = position->syscall == MF_NO_SYSCALL ? MF_THREAD_RUNNING : MF_THREAD_BLOCKED;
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
