#include "instant/instant.h"

#include "instant/libraries.h"
#include "unwind/walk.h"

void mf_instant_plan(struct mf_instant *instant, struct mf_program *program, struct mf_hints *hints)
{
	instant->hints = hints;
	instant->is_unwound = false;
	instant->kernel_frames.names.count = 0;
	mf_snapshot_plan(&instant->snapshot, program->target, &hints->forecast);
	mf_runtimes_plan_copies(&program->runtimes, &instant->runtime_copies);
}

static uint64_t stack_pointer(const struct mf_instant *instant)
{
	return instant->thread.position.registers.value[MF_SP];
}

void mf_instant_copy_stack(struct mf_instant *instant, struct mf_program *program)
{
	struct mf_span known = instant->hints->known_stack;
	uint64_t sp = stack_pointer(instant);
	instant->time = mf_now();
	instant->thread.stack =
		mf_span_holds(known, sp) ? (struct mf_span){ sp, known.end } : mf_stack_extent(program->target, sp);
	mf_snapshot_open(&instant->snapshot,
			 mf_program_unwinds(program) ? instant->thread.stack : (struct mf_span){ 0 });
	mf_copy_library_headers(instant->hints, &instant->snapshot);
}

void mf_instant_adopt_copy(struct mf_instant *instant, struct mf_program *program, struct mf_copy *copy)
{
	free(instant->copy);
	instant->copy = copy;
	mf_copy_fill_snapshot(copy, program->target, &instant->snapshot);
	instant->time = instant->snapshot.taken_at;
	instant->thread.stack = mf_stack_extent(program->target, stack_pointer(instant));
}

// This walk may learn rules, though the thread is held: what the runtime will read by it cannot wait.
static void copy_runtimes_with_native_frames(struct mf_instant *instant, struct mf_program *program)
{
	mf_code_map_begin_instant(program->code_map);
	mf_walk(&program->walker, mf_runtimes_unwind_hooks(&program->runtimes, &instant->runtime_copies),
		&instant->thread.position.registers, &instant->snapshot, 0, &instant->native);
	instant->thread.native = &instant->native;
	mf_runtimes_copy(&program->runtimes, &instant->thread, &instant->snapshot, &instant->runtime_copies);
	instant->thread.native = NULL;
}

void mf_instant_copy_runtimes(struct mf_instant *instant, struct mf_program *program)
{
	instant->thread.is_main = instant->tid == program->target->pid || !program->target->pid;
	instant->thread.wants_markers = program->flags & MF_READABLE_NAMES && program->purpose == MF_FOR_SAMPLE;
	instant->thread.wants_causes = program->flags & MF_CAUSES && program->purpose == MF_FOR_SAMPLE;
	mf_runtimes_copy(&program->runtimes, &instant->thread, &instant->snapshot, &instant->runtime_copies);
	if (MF_HAS_LINK_REGISTER && mf_runtimes_need_native_frames(&program->runtimes, &instant->runtime_copies))
		copy_runtimes_with_native_frames(instant, program);
}

// A walk by the rules that we have already draws the stacks that it passes into the snapshot.
void mf_instant_copy_far_stack(struct mf_instant *instant, struct mf_program *program)
{
	const struct mf_hints *hints = instant->hints;
	if (!mf_program_unwinds(program) ||
	    (mf_span_holds(hints->known_stack, stack_pointer(instant)) && !hints->leaves_known_stack))
		return;
	if (hints->far_stack.end)
		mf_snapshot_add_window(&instant->snapshot, hints->far_stack);
	mf_walk(&program->walker, (struct mf_unwind_hooks){ 0 }, &instant->thread.position.registers,
		&instant->snapshot, MF_WALK_KNOWN_RULES, &instant->native);
}

void mf_instant_unwind_stopped(struct mf_instant *instant, struct mf_program *program)
{
	if (!mf_program_unwinds(program))
		return;
	mf_code_map_begin_instant(program->code_map);
	mf_walk_stopped_thread(&program->walker, mf_runtimes_unwind_hooks(&program->runtimes, &instant->runtime_copies),
			       instant->tid, &instant->native);
	instant->is_unwound = true;
}

void mf_instant_free(struct mf_instant *instant)
{
	mf_runtime_copies_free(&instant->runtime_copies);
	mf_snapshot_free(&instant->snapshot);
	free(instant->copy);
	mf_vec_free(&instant->kernel_frames.names);
	mf_vec_free(&instant->native.frames);
	mf_vec_free(&instant->python.frames);
	mf_vec_free(&instant->merged.frames);
}
