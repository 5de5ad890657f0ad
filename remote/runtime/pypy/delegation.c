#include "runtime/pypy/delegation.h"

#include "runtime/pypy/x86_64_traces.h"

#define MAX_GUARDS_ASKED 8
#define MAX_DEPTH 64

struct found {
	size_t count;
	struct mf_pypy_frame frames[MAX_DEPTH];
};

struct answer {
	unsigned lead; // in votes
	size_t count;
	uint64_t ids[MAX_DEPTH];
};

static bool has_objects(const struct mf_pypy_resume *resume)
{
	for (size_t i = 0; i < resume->count; i++)
		if (!resume->entered[i].is_virtual)
			return true;
	return false;
}

// Reads the guard's frames until it has met each of `wanted`, in order. Leaves none if it does not.
static void read_frames(const struct mf_pypy_place *place, struct mf_pypy_guard *guard, struct mf_pypy_values values,
			const struct mf_pypy_frame *wanted, size_t wanted_count, struct found *ret)
{
	const struct mf_pypy_resume *resume = mf_pypy_resume_at(place, guard);
	struct mf_pypy_heap heap = *place->heap;
	uint64_t descriptor = mf_pypy_ref(&heap, guard->slot);
	size_t met = 0;
	for (size_t i = 0; i < MF_MIN(resume->count, MAX_DEPTH) && met < wanted_count; i++) {
		const struct mf_pypy_entered *entered = &resume->entered[i];
		struct mf_pypy_frame *frame = &ret->frames[i];
		*frame = entered->is_virtual ?
				 mf_pypy_frame_of(entered->code, MF_PYPY_NO_POSITION) :
				 mf_pypy_frame_at(&heap, place->codes,
						  mf_pypy_resume_object(&heap, descriptor, values, entered->frame));
		for (size_t older = 0; older < i; older++)
			heap.failed |= frame->object && frame->object == ret->frames[older].object;
		bool is_wanted = !wanted[met].id || wanted[met].id == frame->id;
		if (heap.failed || (!is_wanted && entered->is_virtual))
			return;
		if (is_wanted && ++met == wanted_count)
			ret->count = i + 1;
	}
}

// False if no guard nearby has any frame object.
static bool find_frames(const struct mf_pypy_place *place, const struct mf_pypy_frame *wanted, size_t wanted_count,
			struct found *ret)
{
	struct mf_pypy_values values = { 0 };
	bool has_any = false;
	struct mf_pypy_guard *guard;
	ret->count = 0;
	for (size_t rank = 0; !ret->count && rank < MAX_GUARDS_ASKED && (guard = mf_pypy_nearest_guard(place, rank));
	     rank++) {
		if (!has_objects(mf_pypy_resume_at(place, guard)))
			continue;
		if (!has_any)
			values = mf_pypy_find_values(place->heap, place->registers, place->base);
		has_any = true;
		read_frames(place, guard, values, wanted, wanted_count, ret);
	}
	return has_any;
}

static bool is_same(const struct answer *answer, const struct found *found)
{
	for (size_t i = 0; i < found->count && answer->count == found->count; i++)
		if (answer->ids[i] != found->frames[i].id)
			return false;
	return answer->count == found->count;
}

// Makes `found` the answer that leads for the innermost live scope, if there is any.
static void vote(const struct mf_pypy_place *place, struct found *found)
{
	struct mf_pypy_block *block = place->block;
	uint64_t innermost = 0;
	for (size_t i = 0; i < block->scopes.count; i++)
		innermost = mf_pypy_scope_is_live(&block->scopes.items[i], place->offset) ? i : innermost;
	struct answer *answer = mf_map_get(&block->delegations, innermost);
	if (!answer && (!found->count || !(answer = calloc(1, sizeof *answer)) ||
			!mf_map_put(&block->delegations, innermost, answer))) {
		free(answer);
		return;
	}
	if (found->count && (!answer->lead || is_same(answer, found))) {
		answer->lead++;
		answer->count = found->count;
		for (size_t i = 0; i < found->count; i++)
			answer->ids[i] = found->frames[i].id;
		return;
	}
	answer->lead -= found->count != 0;
	found->count = answer->count;
	for (size_t i = 0; i < answer->count; i++)
		found->frames[i] = (struct mf_pypy_frame){ .id = answer->ids[i], .position = MF_PYPY_NO_POSITION };
}

// Whether every guard in the scope knows of more frames than the scopes do, once a bridge's are corrected.
static bool has_surplus(const struct mf_pypy_place *place, const struct mf_pypy_scope *scope)
{
	const struct mf_pypy_block *block = place->block;
	int64_t least = INT64_MAX;
	MF_EACH(guard, &block->guards)
		if (least > block->correction && mf_pypy_scope_is_live(scope, guard->offset))
			least = MF_MIN(least,
				       mf_pypy_surplus_at(block, guard->offset, mf_pypy_resume_at(place, guard)));
	return least != INT64_MAX && least > block->correction;
}

void mf_pypy_add_delegating_frames(const struct mf_pypy_place *place, struct mf_pypy_frames *frames, size_t first)
{
	struct found found;
	if (first == frames->list.count ||
	    !find_frames(place, frames->list.items + first, frames->list.count - first, &found))
		return;
	vote(place, &found);
	MF_EACH(scope, &place->block->scopes)
		if (!found.count && scope->start && mf_pypy_scope_is_live(scope, place->offset) &&
		    has_surplus(place, scope))
			found.frames[found.count++] = (struct mf_pypy_frame){ .is_lost = true };
	if (found.count)
		frames->list.count = first;
	for (size_t i = 0; i < found.count; i++)
		mf_pypy_frames_add(frames, place->heap, found.frames[i]);
}
