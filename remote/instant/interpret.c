#include "instant/interpret.h"

#include "arch/syscalls.h"
#include "instant/libraries.h"
#include "instant/markers.h"
#include "stack/filter.h"
#include "target/restart.h"
#include "unwind/walk.h"

#include <inttypes.h>

static void walk(struct mf_program *program, struct mf_instant *instant, unsigned flags)
{
	if (!instant->is_unwound)
		mf_walk(&program->walker, mf_runtimes_unwind_hooks(&program->runtimes, &instant->runtime_copies),
			&instant->thread.position.registers, &instant->snapshot,
			flags | (program->flags & MF_NO_CACHE ? MF_WALK_DIRECT : 0), &instant->native);
}

static bool finds_new_code(struct mf_program *program, const struct mf_native_stack *native)
{
	if (mf_had_trouble(native, MF_UNWIND_NOT_CODE))
		return mf_program_find_new_code(program, MF_SUSPICION_UNMAPPED_CODE);
	return mf_had_trouble(native, MF_UNWIND_NO_INFO) && mf_program_find_new_code(program, MF_SUSPICION_WEAK);
}

// A runtime's frame looks half made if a part of it cannot be read.
static bool may_be_failed_read(enum mf_unwind_status status)
{
	return status == MF_UNWIND_UNREADABLE || status == MF_UNWIND_HALF_MADE;
}

// The walker cannot tell a stack that the target lacks from one that only the snapshot does.
static void blame_snapshot(struct mf_native_stack *native)
{
	MF_EACH(frame, &native->frames)
		if (may_be_failed_read(frame->gap_after))
			frame->gap_after = MF_UNWIND_NOT_COPIED;
	if (may_be_failed_read(native->end))
		native->end = MF_UNWIND_NOT_COPIED;
}

static void log_gaps(struct mf_program *program, const struct mf_instant *instant)
{
	const struct mf_native_stack *native = &instant->native;
	MF_EACH(frame, &native->frames) {
		bool is_last = frame == native->frames.items + native->frames.count - 1;
		enum mf_unwind_status status = is_last ? native->end : frame->gap_after;
		if (status == MF_UNWIND_OK || status == MF_UNWIND_ROOT)
			continue;
		const struct mf_module *module = mf_modules_find(&program->modules, frame->pc);
		mf_log(&program->notices->log, "thread %d: no caller for %#" PRIx64 " in %s: %s", instant->tid,
		       frame->pc - (module ? module->bias : 0), module ? module->file->path : "no file",
		       mf_unwind_status_text(status));
	}
}

static mf_doubts unwind(struct mf_program *program, struct mf_instant *instant)
{
	struct mf_native_stack *native = &instant->native;
	const struct mf_registers *registers = &instant->thread.position.registers;
	mf_doubts doubts = 0;
	if (instant->snapshot.taken_at)
		mf_code_map_begin_past_instant(program->code_map, instant->snapshot.taken_at);
	else if (!instant->is_unwound)
		mf_code_map_begin_instant(program->code_map);
	walk(program, instant, 0);
	// What is mapped now, or what a JIT has announced by now, need not be what was there at the instant.
	if (finds_new_code(program, native)) {
		doubts |= MF_DOUBT_NEW_CODE;
		walk(program, instant, 0);
	}
	if (mf_code_map_saw_change(program->code_map))
		doubts |= MF_DOUBT_JIT_CODE_REPLACED;
	if (native->troubles && instant->snapshot.miss_count) {
		doubts |= MF_DOUBT_MISSED_STACK;
		mf_hints_learn_far_stack(instant->hints, &instant->snapshot, registers->value[MF_SP]);
	}
	if (mf_had_trouble(native, MF_UNWIND_NEEDS_REGISTER)) {
		doubts |= registers->known == MF_ALL_REGISTERS ? 0 : MF_DOUBT_NEEDS_REGISTERS;
		walk(program, instant, MF_WALK_GUESS);
	}
	if (mf_snapshot_missed_stack(&instant->snapshot))
		blame_snapshot(native);
	if (native->troubles && program->notices->log.is_on)
		log_gaps(program, instant);
	if (native->end == MF_UNWIND_ROOT)
		mf_hints_learn_stack(instant->hints, program->target, native);
	return doubts;
}

// A second Python may be linked into a plugin of any name, which we open only once it is on a stack.
static bool finds_new_runtime(struct mf_program *program, size_t first_new_site)
{
	for (size_t i = first_new_site; i < program->sites.all.count; i++) {
		struct mf_module *module = program->sites.all.items[i]->key.module;
		if (module && mf_runtimes_have_overlooked(&program->runtimes, module))
			return mf_program_refresh_runtimes(program);
	}
	return false;
}

static mf_doubts check_libraries(struct mf_program *program, struct mf_instant *instant)
{
	if (!program->target->is_running)
		return 0;
	mf_doubts doubts = mf_check_libraries(program, instant->hints, &instant->snapshot, &instant->merged);
	if (doubts & MF_DOUBT_LIBRARY_REPLACED)
		mf_program_distrust_code(program);
	return doubts;
}

static const char *syscall_name(struct mf_program *program, const struct mf_position *position)
{
	long number = mf_syscall_before_restart(program->target, position);
	if (number == MF_NO_SYSCALL)
		return NULL;
	const char *name = mf_syscall_name(number);
	return name ? name : mf_pool_format(&program->strings, "syscall %ld", number);
}

static bool store(struct mf_program *program, const struct mf_instant *instant, struct mf_stack *ret)
{
	struct mf_thread facts = {
		.tid = instant->tid,
		.state = instant->state,
		.syscall = syscall_name(program, &instant->thread.position),
		.gil = instant->python.holds_gil ? MF_GIL_HELD : MF_GIL_NONE,
		.collecting = instant->python.collecting,
		.uninterruptible = instant->uninterruptible,
		.time_ns = instant->time,
		.cause = instant->python.waits_for_gil ? MF_CAUSE_GIL : MF_CAUSE_UNKNOWN,
	};
	ret->turn_key = instant->python.turn_key;
	ret->collection_key = instant->python.collection_key;
	ret->gils_held = instant->python.gils_held;
	ret->runs_python = instant->python.runs_python;
	ret->has_python_frames = instant->python.frames.count > 0;
	ret->instruction = ret->has_python_frames ? instant->python.frames.items[0].instruction : 0;
	return mf_stack_set(ret, &facts, &instant->merged);
}

// Ends early at a doubt that makes the frames unusable.
static mf_doubts make_stack(struct mf_program *program, struct mf_instant *instant, struct mf_stack *ret)
{
	// To the runtimes, a pointer that they missed while they copied looked like NULL.
	if (instant->snapshot.miss_count)
		return MF_DOUBT_MISSED_OBJECTS;
	bool has_registers = instant->thread.position.registers.known != 0;
	const struct mf_native_stack *native =
		mf_program_unwinds(program) && (has_registers || !program->target->is_running) ? &instant->native :
												 NULL;
	mf_doubts doubts = native ? unwind(program, instant) : 0;
	doubts |= mf_runtimes_resolve(&program->runtimes, &instant->thread, &instant->snapshot,
				      &instant->runtime_copies, native, &instant->python);
	if (doubts & MF_UNUSABLE)
		return doubts;
	if (instant->snapshot.taken_at && doubts & (MF_DOUBT_MISSED_STACK | MF_DOUBT_PYTHON_GAP))
		doubts |= MF_DOUBT_BEYOND_COPY;
	if (native && program->flags & MF_PYTHON_ONLY) {
		instant->python.collection = mf_collection_among_python_frames(&instant->python, native);
		native = NULL;
	}
	size_t known_sites = program->sites.all.count;
	if (!mf_merge(&program->sites, native, &instant->python, &instant->merged))
		return doubts | MF_DOUBT_NO_MEMORY;
	if (finds_new_runtime(program, known_sites))
		return doubts | MF_DOUBT_RUNTIME_CHANGED;
	doubts |= check_libraries(program, instant);
	if (doubts & MF_UNUSABLE)
		return doubts;
	if (!(program->flags & MF_ALL_FRAMES))
		mf_filter(&instant->merged);
	if (!mf_add_markers(program, instant, native != NULL))
		return doubts | MF_DOUBT_NO_MEMORY;
	return mf_merge_kernel_frames(&program->sites, &instant->kernel_frames, &instant->merged) &&
			       store(program, instant, ret) ?
		       doubts :
		       doubts | MF_DOUBT_NO_MEMORY;
}

mf_doubts mf_interpret_instant(struct mf_program *program, struct mf_instant *instant, struct mf_stack *ret)
{
	uint64_t failures_before = mf_allocation_failures();
	mf_program_notice_unread_python(program);
	mf_doubts doubts = make_stack(program, instant, ret);
	if (!instant->snapshot.taken_at)
		mf_snapshot_update_forecast(&instant->snapshot, &instant->hints->forecast);
	else if (doubts)
		mf_snapshot_page_in_misses(&instant->snapshot, 0);
	if (mf_allocation_failures() != failures_before)
		doubts |= MF_DOUBT_NO_MEMORY;
	if (doubts & MF_UNUSABLE)
		mf_stack_set_lost(ret, &program->sites, instant->tid, instant->state, mf_doubts_text(doubts));
	return doubts;
}
