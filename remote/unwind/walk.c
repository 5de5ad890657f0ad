#include "unwind/walk.h"

#include "unwind/anchors.h"
#include "unwind/kernels.h"
#include "unwind/recovery.h"
#include "unwind/segment.h"

#define MAX_GUESSES 8

// A guess of a frame pointer is borne out only by a walk that goes on to the root.
static enum mf_unwind_status walk_segment_or_withdraw(struct mf_walk *walk, struct mf_native_stack *stack)
{
	const struct mf_walk start = *walk;
	size_t first = stack->frames.count;
	for (int guesses = 1;; guesses++) {
		enum mf_unwind_status status = mf_walk_segment(walk, stack);
		size_t guessed_at = walk->guessed_at;
		if (status == MF_UNWIND_ROOT || !guessed_at)
			return status;
		uint64_t refuted_cfa = stack->frames.items[guessed_at - 1].cfa;
		*walk = start;
		if (guesses == MAX_GUESSES || !refuted_cfa) {
			stack->frames.count = guessed_at;
			stack->frames.items[guessed_at - 1].cfa = 0;
			return MF_UNWIND_NEEDS_REGISTER;
		}
		stack->frames.count = first;
		walk->refuted_cfa = refuted_cfa;
	}
}

static void report_dead_end(struct mf_walker *walker, const struct mf_native_stack *stack)
{
	const struct mf_native_frame *last = &stack->frames.items[stack->frames.count - 1];
	if (last->code_kind == MF_CODE_GENERATED)
		mf_code_map_report_dead_end(walker->code_map, mf_code_address(last->pc, last->interrupted));
}

static struct mf_span cover_coroutine_code(const struct mf_unwind_hooks *hooks)
{
	struct mf_span all = { UINT64_MAX, 0 };
	MF_EACH(hook, hooks) {
		struct mf_span code = hook->ops->coroutine_code ? hook->ops->coroutine_code(hook->runtime) : all;
		if (code.end)
			all = (struct mf_span){ MF_MIN(all.start, code.start), MF_MAX(all.end, code.end) };
	}
	return all;
}

static void walk_to_root(struct mf_walk *walk, struct mf_native_stack *stack)
{
	struct mf_walker *walker = walk->walker;
	mf_forget_anchors(walk);
	mf_snapshot_cache_present(&walker->code, walker->modules->target);
	walk->interrupted = true;
	walk->last_cfa = UINT64_MAX;
	stack->frames.count = stack->troubles = 0;
	stack->is_coroutine = false;
	walk->coroutine_code = cover_coroutine_code(walk->hooks);
	bool may_recover = !(walk->flags & MF_WALK_KNOWN_RULES);
	while ((stack->end = walk_segment_or_withdraw(walk, stack)) != MF_UNWIND_ROOT) {
		// Only a damaged stack has a CFA at the very end of the address space.
		if (stack->end == MF_UNWIND_OK)
			stack->end = MF_UNWIND_UNREADABLE;
		if (may_recover && stack->end == MF_UNWIND_NO_INFO && mf_step_out_of_kernel(walk, stack))
			continue;
		stack->troubles |= 1U << stack->end;
		if (may_recover && stack->end == MF_UNWIND_NO_INFO)
			report_dead_end(walker, stack);
		if (!may_recover || !mf_recover(walk, stack))
			return;
	}
	if (!stack->troubles && may_recover)
		mf_learn_anchor_distances(walk, stack);
}

static bool read_snapshot(void *arg, uint64_t address, uint64_t *ret)
{
	return mf_snapshot_stack_word(arg, address, ret);
}

void mf_walk(struct mf_walker *walker, struct mf_unwind_hooks hooks, const struct mf_registers *registers,
	     struct mf_snapshot *stack, unsigned flags, struct mf_native_stack *ret)
{
	struct mf_walk walk = {
		.walker = walker,
		.hooks = &hooks,
		.flags = flags,
		.snapshot = stack,
		.stack = { read_snapshot, stack },
		.registers = *registers,
	};
	walk_to_root(&walk, ret);
}

void mf_walk_stopped_thread(struct mf_walker *walker, struct mf_unwind_hooks hooks, pid_t tid,
			    struct mf_native_stack *ret)
{
	struct mf_walk walk = { .walker = walker, .hooks = &hooks, .flags = MF_WALK_DIRECT };
	struct mf_ptrace_reader reader;
	ret->frames.count = ret->troubles = 0;
	ret->end = MF_UNWIND_NO_MEMORY;
	if (!mf_ptrace_reader_open(&reader, walker->accessors, tid, &walk.registers, &walk.stack))
		return;
	ret->end = MF_UNWIND_NEEDS_REGISTER;
	if (walk.registers.known == MF_ALL_REGISTERS)
		walk_to_root(&walk, ret);
	mf_ptrace_reader_close(&reader);
}
