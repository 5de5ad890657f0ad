#include "runtime/pypy/enclosing_calls.h"

#define MAX_GUARDS_ASKED 64

// NULL if there is none nearby.
static struct mf_pypy_guard *find_guard_with_own_data(const struct mf_pypy_trace_point *point, size_t index,
						      int direction)
{
	for (int asked = 0; asked < MAX_GUARDS_ASKED && index < point->block->guards.count;
	     asked++, index += (size_t)direction) {
		struct mf_pypy_guard *guard = &point->block->guards.items[index];
		if (mf_pypy_resume_at(point, guard)->guard_kind != MF_PYPY_COPIED_GUARD)
			return guard;
	}
	return NULL;
}

// A frame object, such as a generator's, is read from where the guard would find it. 0 if no frame is there now.
static uint64_t find_object(const struct mf_pypy_trace_point *point, struct mf_pypy_guard *guard, size_t depth)
{
	struct mf_pypy_heap heap = *point->heap;
	struct mf_pypy_values values = mf_pypy_find_values(&heap, &point->frame);
	const struct mf_pypy_entered *entered = &mf_pypy_resume_at(point, guard)->entered[depth];
	if (entered->is_virtual || !values.registers)
		return 0;
	uint64_t object = mf_pypy_resume_object(&heap, mf_pypy_ref(&heap, guard->slot), values, entered->frame);
	return !heap.failed && mf_pypy_kind_of(&heap, object) == MF_PYPY_FRAME ? object : 0;
}

static int64_t position_of_caller(const struct mf_pypy_resume *resume, size_t depth)
{
	return depth ? resume->entered[depth - 1].position : resume->root_position;
}

void mf_pypy_add_enclosing_calls(const struct mf_pypy_trace_point *point, struct mf_pypy_frames *frames)
{
	struct mf_pypy_guard *next = find_guard_with_own_data(point, point->next_guard, 1);
	struct mf_pypy_guard *last = next && next->offset == point->offset ?
					     next :
					     find_guard_with_own_data(point, point->next_guard - 1, -1);
	// A loop's first round has code of its own, which makes the same calls.
	uint64_t loop_start = point->block->loop_start;
	if (!next || !last || (last->offset < loop_start && next->offset >= loop_start))
		return;
	const struct mf_pypy_resume *before = mf_pypy_resume_at(point, last);
	const struct mf_pypy_resume *after = mf_pypy_resume_at(point, next);
	for (size_t depth = 0; depth < MF_MIN(before->count, after->count); depth++) {
		int64_t call = position_of_caller(before, depth);
		struct mf_pypy_code *code = before->entered[depth].code;
		uint64_t object;
		if (call != position_of_caller(after, depth))
			return;
		if (code && code == after->entered[depth].code && (call != MF_PYPY_NO_POSITION || last == next))
			mf_pypy_frames_add(frames, point->heap, mf_pypy_frame_of(code, MF_PYPY_NO_POSITION));
		else if ((object = find_object(point, last, depth)) && object == find_object(point, next, depth))
			mf_pypy_frames_add(frames, point->heap, mf_pypy_frame_at(point->heap, point->codes, object));
		else
			return;
	}
}
