#include "runtime/pypy/place.h"

void mf_pypy_place_in_main_line(struct mf_pypy_place *place)
{
	const struct mf_pypy_block *block = place->block;
	const struct mf_pypy_detour *detours = block->detours.items;
	for (size_t rank; (rank = mf_span_rank(detours, block->detours.count, sizeof *detours, place->offset));)
		place->offset = detours[rank - 1].source;
	place->next_guard = place->offset ? mf_span_rank(block->guards.items, block->guards.count,
							 sizeof *block->guards.items, place->offset - 1) :
					    0;
}

const struct mf_pypy_resume *mf_pypy_resume_at(const struct mf_pypy_place *place, struct mf_pypy_guard *guard)
{
	static const struct mf_pypy_resume none = { .root_position = MF_PYPY_NO_POSITION };
	place->codes->learned += !guard->resume;
	if (!guard->resume && !place->heap->failed)
		guard->resume = mf_pypy_resume_read(place->heap, place->codes, mf_pypy_ref(place->heap, guard->slot));
	return guard->resume ? guard->resume : &none;
}

struct mf_pypy_guard *mf_pypy_nearest_guard(const struct mf_pypy_place *place, size_t rank)
{
	size_t count = place->block->guards.count;
	size_t index = rank < count - place->next_guard ? place->next_guard + rank : count - 1 - rank;
	return rank < count ? &place->block->guards.items[index] : NULL;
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
