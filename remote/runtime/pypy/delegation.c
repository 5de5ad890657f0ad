#include "runtime/pypy/delegation.h"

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

// How many frames the scopes lack: the surplus that every guard in some live scope knows of,
// beyond a bridge's correction.
static size_t count_missing(const struct mf_pypy_trace_point *point)
{
	const struct mf_pypy_block *block = point->block;
	int64_t most = block->correction;
	MF_EACH(scope, &block->scopes) {
		if (!scope->start || !mf_pypy_scope_is_live(scope, point->offset))
			continue;
		int64_t least = INT64_MAX;
		MF_EACH(guard, &block->guards)
			if (least > most && mf_pypy_scope_is_live(scope, guard->offset))
				least = MF_MIN(least, mf_pypy_surplus_at(block, guard->offset,
									 mf_pypy_resume_at(point, guard)));
		most = least == INT64_MAX ? most : MF_MAX(most, least);
	}
	return (size_t)(most - block->correction);
}

// The frames of the live scopes.
struct wanted {
	const struct mf_pypy_frame *frames;
	size_t count, missing;
};

static bool is_frame_of(const struct mf_pypy_frame *scope, const struct mf_pypy_frame *frame)
{
	return !scope->id || scope->id == frame->id;
}

// Reads the guard's frames until each wanted frame has been met, in order. A generator that delegates to its
// own kind matches too early, and then the count of missing frames tells how far to read. Leaves `ret` empty
// if the frames do not fit.
static void read_frames(const struct mf_pypy_trace_point *point, struct mf_pypy_guard *guard,
			struct mf_pypy_values values, struct wanted wanted, struct found *ret)
{
	const struct mf_pypy_resume *resume = mf_pypy_resume_at(point, guard);
	struct mf_pypy_heap heap = *point->heap;
	uint64_t descriptor = mf_pypy_ref(&heap, guard->slot);
	size_t met = 0;
	size_t count = 0;
	for (size_t i = 0; met < wanted.count || i < wanted.count + wanted.missing; i++) {
		if (i == MF_MIN(resume->count, MAX_DEPTH))
			return;
		const struct mf_pypy_entered *entered = &resume->entered[i];
		struct mf_pypy_frame *frame = &ret->frames[i];
		*frame = entered->is_virtual ?
				 mf_pypy_frame_of(entered->code, MF_PYPY_NO_POSITION) :
				 mf_pypy_frame_at(&heap, point->codes,
						  mf_pypy_resume_object(&heap, descriptor, values, entered->frame));
		for (size_t older = 0; older < i; older++)
			heap.failed |= frame->object && frame->object == ret->frames[older].object;
		bool is_wanted = is_frame_of(&wanted.frames[MF_MIN(met, wanted.count - 1)], frame);
		if (heap.failed || (!is_wanted && entered->is_virtual && met < wanted.count))
			return;
		met += is_wanted;
		count = is_wanted ? i + 1 : count;
	}
	ret->count = count;
}

// False if no guard nearby has any frame object.
static bool find_frames(const struct mf_pypy_trace_point *point, struct wanted *wanted, struct found *ret)
{
	struct mf_pypy_values values = { 0 };
	bool has_any = false;
	struct mf_pypy_guard *guard;
	ret->count = 0;
	for (size_t rank = 0; !ret->count && rank < MAX_GUARDS_ASKED && (guard = mf_pypy_nearest_guard(point, rank));
	     rank++) {
		if (!has_objects(mf_pypy_resume_at(point, guard)))
			continue;
		if (!has_any) {
			values = mf_pypy_find_values(point->heap, &point->frame);
			wanted->missing = count_missing(point);
		}
		has_any = true;
		read_frames(point, guard, values, *wanted, ret);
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

// Counts `found` as a vote for the innermost live scope, and replaces it with the answer that leads, if there is any.
static void vote(const struct mf_pypy_trace_point *point, struct found *found)
{
	struct mf_pypy_block *block = point->block;
	uint64_t innermost = 0;
	for (size_t i = 0; i < block->scopes.count; i++)
		innermost = mf_pypy_scope_is_live(&block->scopes.items[i], point->offset) ? i : innermost;
	struct answer *answer = mf_map_get(&block->delegations, innermost);
	if (!answer && (!found->count || !(answer = mf_calloc(1, sizeof *answer)) ||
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

void mf_pypy_add_delegating_frames(const struct mf_pypy_trace_point *point, struct mf_pypy_frames *frames, size_t first)
{
	struct found found;
	struct wanted wanted = { frames->list.items + first, frames->list.count - first, 0 };
	if (!wanted.count || !find_frames(point, &wanted, &found))
		return;
	vote(point, &found);
	if (!found.count && wanted.missing)
		found.frames[found.count++] = (struct mf_pypy_frame){ .is_lost = true };
	if (found.count)
		frames->list.count = first;
	for (size_t i = 0; i < found.count; i++)
		mf_pypy_frames_add(frames, point->heap, found.frames[i]);
}
