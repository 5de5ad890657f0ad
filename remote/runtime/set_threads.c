// set_threads.c: has all runtimes of the set copy one thread, and makes one list of its Python frames.
#include "runtime/interleave.h"
#include "runtime/set.h"

// The owner of the mark between one Python's plan and the next. A runtime's own marks have its index.
#define NEXT_PYTHON MF_MAX_RUNTIMES

// Sites compare a gap's text by its address.
static const char not_reached[] = "the kernel's copy ended before it had looked for the frames of another Python";

void mf_runtimes_plan_copies(const struct mf_runtimes *set, struct mf_runtime_copies *copies)
{
	if (copies->generation != set->generation)
		mf_runtime_copies_free(copies);
	copies->generation = set->generation;
	for (size_t i = 0; i < set->count; i++) {
		copies->of[i].ops = set->items[i]->ops;
		if (!copies->of[i].copy)
			copies->of[i].copy = copies->of[i].ops->create_copy();
	}
}

void mf_runtime_copies_free(struct mf_runtime_copies *copies)
{
	MF_EACH_IN(each, copies->of)
		if (each->copy)
			each->ops->destroy_copy(each->copy);
	MF_EACH_IN(stack, copies->stacks)
		mf_vec_free(&stack->frames);
	*copies = (struct mf_runtime_copies){ 0 };
}

struct mf_unwind_hooks mf_runtimes_unwind_hooks(const struct mf_runtimes *set, const struct mf_runtime_copies *copies)
{
	struct mf_unwind_hooks hooks = { 0 };
	for (size_t i = 0; i < set->count && copies->generation == set->generation; i++)
		if (copies->of[i].copy)
			hooks.items[hooks.count++] = (struct mf_unwind_hook){ &set->items[i]->ops->hooks, set->items[i],
									      copies->of[i].copy };
	return hooks;
}

void mf_runtimes_prepare(const struct mf_runtimes *set, bool threads_changed)
{
	MF_EACH(member, set)
		(*member)->ops->prepare(*member, threads_changed);
}

bool mf_runtimes_list_running(const struct mf_runtimes *set, struct mf_tids *ret)
{
	ret->list.count = 0;
	MF_EACH_PYTHON(member, set)
		if (!(*member)->ops->list_running(*member, ret))
			return false;
	return true;
}

void mf_runtimes_copy(const struct mf_runtimes *set, const struct mf_captured_thread *thread,
		      struct mf_snapshot *snapshot, struct mf_runtime_copies *ret)
{
	for (size_t i = 0; i < set->count && ret->generation == set->generation; i++)
		if (ret->of[i].copy)
			set->items[i]->ops->copy(set->items[i], thread, snapshot, ret->of[i].copy);
}

bool mf_runtimes_need_native_frames(const struct mf_runtimes *set, const struct mf_runtime_copies *copies)
{
	struct mf_unwind_hooks hooks = mf_runtimes_unwind_hooks(set, copies);
	MF_EACH(hook, &hooks)
		if (hook->runtime->ops->needs_native_frames && hook->runtime->ops->needs_native_frames(hook->copy))
			return true;
	return false;
}

bool mf_runtimes_have_plans(const struct mf_runtimes *set)
{
	MF_EACH(member, set)
		if (!(*member)->ops->write_plan)
			return false;
	return true;
}

bool mf_runtimes_write_plan(const struct mf_runtimes *set, struct mf_plan *plan)
{
	if (!mf_runtimes_have_plans(set))
		return false;
	for (uint16_t i = 0; i < set->count; i++) {
		if (i && i < set->python_count) {
			plan->mark_owner = NEXT_PYTHON;
			mf_plan_mark(plan, mf_number(0));
		}
		plan->mark_owner = i;
		set->items[i]->ops->write_plan(set->items[i], plan);
	}
	return true;
}

// One Python's frames can use up the kernel's steps, and the next Python would then seem to have no frames.
static bool was_reached(const struct mf_snapshot *snapshot, size_t python)
{
	if (!python || !snapshot->taken_at)
		return true;
	size_t last = 0;
	MF_EACH(mark, &snapshot->marks)
		last += mark->owner == NEXT_PYTHON;
	return python <= last;
}

static void empty_stack(struct mf_python_stack *stack)
{
	*stack = (struct mf_python_stack){ .frames = stack->frames };
	stack->frames.count = 0;
}

mf_doubts mf_runtimes_resolve(const struct mf_runtimes *set, const struct mf_captured_thread *thread,
			      struct mf_snapshot *snapshot, struct mf_runtime_copies *copies,
			      const struct mf_native_stack *native, struct mf_python_stack *ret)
{
	empty_stack(ret);
	if (copies->generation != set->generation)
		return MF_DOUBT_RUNTIME_CHANGED;
	bool has_several = set->python_count > 1;
	mf_doubts doubts = 0;
	for (size_t i = 0; i < set->python_count; i++) {
		if (!copies->of[i].copy)
			return MF_DOUBT_NO_MEMORY;
		struct mf_python_stack *stack = has_several ? &copies->stacks[i] : ret;
		empty_stack(stack);
		if (was_reached(snapshot, i))
			doubts |= set->items[i]->ops->resolve(set->items[i], thread, snapshot, copies->of[i].copy,
							      native, stack);
		else if (mf_vec_push(&stack->frames, (struct mf_python_frame){ .gap = not_reached }))
			doubts |= MF_DOUBT_PYTHON_GAP;
		else
			return MF_DOUBT_NO_MEMORY;
		ret->gils_held |= (mf_python_mask)stack->holds_gil << i;
	}
	for (size_t i = set->python_count; native && i < set->count; i++)
		doubts |= copies->of[i].copy ? set->items[i]->ops->judge_walk(copies->of[i].copy, native) :
					       MF_DOUBT_NO_MEMORY;
	if (has_several && !(doubts & MF_UNUSABLE) &&
	    !mf_interleave_pythons(copies->stacks, set->python_count, thread->position.registers.value[MF_SP], native,
				   ret))
		return MF_DOUBT_NO_MEMORY;
	return doubts;
}
