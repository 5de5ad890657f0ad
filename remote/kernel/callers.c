#include "kernel/callers.h"

#include "base/util.h"

// A caller's pieces follow a mark that is its thread pointer plus this. Other marks are of aligned objects.
#define CALLER_TAG 1

void mf_plan_repeat_for_callers(struct mf_plan *plan, mf_label start, const struct mf_caller_list *callers)
{
	if (!callers->count)
		return;
	mf_label choose = mf_plan_label(plan);
	mf_label chosen = mf_plan_label(plan);
	mf_label end = mf_plan_label(plan);
	// A caller has no pc, which tells its turn from the first.
	mf_plan_branch(plan, MF_PLAN_IF_EQUAL, MF_PLAN_PC, mf_number(0), choose);
	for (size_t i = 0; i < callers->count; i++)
		mf_plan_branch(plan, MF_PLAN_IF_EQUAL, MF_PLAN_THREAD_POINTER, mf_number(callers->thread_pointers[i]),
			       end);
	mf_plan_do(plan, MF_PLAN_SET, MF_PLAN_PC, mf_number(0));
	mf_plan_do(plan, MF_PLAN_SET, MF_PLAN_SP, mf_number(0));
	mf_plan_do(plan, MF_PLAN_SET, MF_PLAN_THREAD_POINTER, mf_number(0));

	mf_plan_place(plan, choose);
	for (size_t i = 0; i < callers->count; i++) {
		// To a plan the id is only a key in the memo, and the thread pointer is as unique.
		mf_plan_do(plan, MF_PLAN_SET, MF_PLAN_TID, mf_number(callers->thread_pointers[i]));
		mf_plan_branch(plan, MF_PLAN_IF_BELOW, MF_PLAN_THREAD_POINTER, mf_variable(MF_PLAN_TID), chosen);
	}
	mf_plan_jump(plan, end);

	mf_plan_place(plan, chosen);
	mf_plan_do(plan, MF_PLAN_SET, MF_PLAN_THREAD_POINTER, mf_variable(MF_PLAN_TID));
	mf_plan_mark(plan, mf_variable_plus(MF_PLAN_THREAD_POINTER, CALLER_TAG));
	// With another time, MF_PLAN_IF_SEEN starts afresh, so a caller's pieces are whole by themselves.
	mf_plan_do(plan, MF_PLAN_ADD, MF_PLAN_TIME, mf_number(1));
	mf_plan_jump(plan, start);
	mf_plan_place(plan, end);
}

static const struct mf_piece *piece_at(const struct mf_copy *copy, size_t offset)
{
	return (const struct mf_piece *)((const unsigned char *)copy->pieces + offset);
}

static size_t after_piece(const struct mf_copy *copy, size_t offset)
{
	return offset + mf_piece_extent(piece_at(copy, offset)->size);
}

// The offset of the first caller after the piece at `offset`, or the copy's size.
static size_t find_caller(const struct mf_copy *copy, size_t offset)
{
	while ((offset = after_piece(copy, offset)) < copy->size)
		if (piece_at(copy, offset)->kind == MF_PIECE_MARK && piece_at(copy, offset)->address & CALLER_TAG)
			return offset;
	return copy->size;
}

// The thread's facts, and the pieces from `start` to `end`.
static struct mf_copy *extract(const struct mf_copy *copy, size_t start, size_t end)
{
	size_t facts_size = after_piece(copy, 0);
	struct mf_copy *caller = mf_malloc(sizeof *caller + facts_size + end - start);
	if (!caller)
		return NULL;
	*caller = (struct mf_copy){ .size = facts_size + end - start };
	memcpy(caller->pieces, copy->pieces, facts_size);
	memcpy((unsigned char *)caller->pieces + facts_size, piece_at(copy, start), end - start);
	return caller;
}

struct mf_copy *mf_copy_take_callers(struct mf_copy *copy)
{
	struct mf_copy *callers = NULL;
	size_t own_size = find_caller(copy, 0);
	for (size_t start = own_size, end; start < copy->size; start = end) {
		end = find_caller(copy, start);
		struct mf_copy *caller = extract(copy, after_piece(copy, start), end);
		if (!caller)
			break;
		caller->caller = piece_at(copy, start)->address - CALLER_TAG;
		caller->next = callers;
		callers = caller;
	}
	copy->size = own_size;
	return callers;
}
