// trace_point.h: where a running piece of compiled code stands, and what the scopes and guards around it say.
#pragma once

#include "runtime/pypy/blocks.h"
#include "runtime/pypy/traces.h"

struct mf_pypy_trace_point {
	struct mf_pypy_heap *heap;
	struct mf_pypy_codes *codes;
	struct mf_pypy_block *block;
	uint64_t offset; // in the block
	size_t entry;	 // in the shadow stack
	struct mf_pypy_trace_frame frame;
	size_t next_guard; // the index of the first guard at or after the offset
};

// Scopes show no inlined frames in code that is out of line, so this moves the trace point back to the jump that led
// there. Also sets `next_guard`.
void mf_pypy_move_to_main_line(struct mf_pypy_trace_point *point);
// The guards ahead come first, then the guards behind. NULL past the last guard.
struct mf_pypy_guard *mf_pypy_nearest_guard(const struct mf_pypy_trace_point *point, size_t rank);
// Never NULL. If the guard's data cannot be read, the result is empty and the heap has failed.
const struct mf_pypy_resume *mf_pypy_resume_at(const struct mf_pypy_trace_point *point, struct mf_pypy_guard *guard);

static inline bool mf_pypy_scope_is_live(const struct mf_pypy_scope *scope, uint64_t offset)
{
	return scope->start <= (int64_t)offset && (int64_t)offset < scope->end;
}

// How many scopes are live.
struct mf_pypy_depth {
	int64_t inherited; // by a bridge, from where its guard stands; the root is not counted
	int64_t own;
};

struct mf_pypy_depth mf_pypy_depth_at(const struct mf_pypy_block *block, uint64_t offset);
// How many more frames a guard knows of than the scopes do. INT64_MAX if the guard cannot tell.
int64_t mf_pypy_surplus_at(const struct mf_pypy_block *block, uint64_t offset, const struct mf_pypy_resume *resume);
