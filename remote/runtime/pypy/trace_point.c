#include "runtime/pypy/trace_point.h"

void mf_pypy_move_to_main_line(struct mf_pypy_trace_point *point)
{
	const struct mf_pypy_block *block = point->block;
	const struct mf_pypy_detour *detours = block->detours.items;
	for (size_t rank; (rank = mf_span_rank(detours, block->detours.count, sizeof *detours, point->offset));)
		point->offset = detours[rank - 1].source;
	point->next_guard = point->offset ? mf_span_rank(block->guards.items, block->guards.count,
							 sizeof *block->guards.items, point->offset - 1) :
					    0;
}

const struct mf_pypy_resume *mf_pypy_resume_at(const struct mf_pypy_trace_point *point, struct mf_pypy_guard *guard)
{
	static const struct mf_pypy_resume none = { .root_position = MF_PYPY_NO_POSITION };
	point->codes->learned += !guard->resume;
	if (!guard->resume && !point->heap->failed)
		guard->resume = mf_pypy_resume_read(point->heap, point->codes, mf_pypy_ref(point->heap, guard->slot));
	return guard->resume ? guard->resume : &none;
}

struct mf_pypy_guard *mf_pypy_nearest_guard(const struct mf_pypy_trace_point *point, size_t rank)
{
	size_t count = point->block->guards.count;
	size_t index = rank < count - point->next_guard ? point->next_guard + rank : count - 1 - rank;
	return rank < count ? &point->block->guards.items[index] : NULL;
}

struct mf_pypy_depth mf_pypy_depth_at(const struct mf_pypy_block *block, uint64_t offset)
{
	struct mf_pypy_depth depth = { .inherited = -1 };
	MF_EACH(scope, &block->scopes)
		if (mf_pypy_scope_is_live(scope, offset))
			++*(scope->start ? &depth.own : &depth.inherited);
	return depth;
}

// A frame is made a little before its scope begins.
static bool is_ahead_of_scopes(const struct mf_pypy_block *block, uint64_t offset, const struct mf_pypy_resume *resume)
{
	const struct mf_pypy_entered *last = resume->count ? &resume->entered[resume->count - 1] : NULL;
	if (!last || last->position != MF_PYPY_NOT_STARTED || !last->code)
		return false;
	MF_EACH(scope, &block->scopes)
		if (scope->start > (int64_t)offset)
			return scope->id == last->code->id;
	return false;
}

int64_t mf_pypy_surplus_at(const struct mf_pypy_block *block, uint64_t offset, const struct mf_pypy_resume *resume)
{
	struct mf_pypy_depth depth = mf_pypy_depth_at(block, offset);
	if (resume->guard_kind == MF_PYPY_COPIED_GUARD || depth.inherited < 0)
		return INT64_MAX;
	bool is_ahead = !depth.own && is_ahead_of_scopes(block, offset, resume);
	return (int64_t)resume->count - is_ahead - depth.inherited - depth.own;
}
