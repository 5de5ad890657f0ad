// blocks.h: PyPy's map of its compiled code, a skip list that it keeps for vmprof. A block is a loop, or a bridge
// that was compiled for a guard that often failed.
#pragma once

#include "runtime/pypy/resume.h"

// A Python frame that is live in a stretch of a block. Laid out as in the target.
struct mf_pypy_scope {
	uint64_t id; // of its code
	int64_t start, end;
	int64_t unused;
};

// A conditional jump to code that lies out of line: a slow path, or a guard's exit.
struct mf_pypy_detour {
	uint64_t target, source;
};

struct mf_pypy_guard {
	uint64_t offset;
	uint64_t call_start; // where the last call before it that may look at the frames is prepared; 0 if none is
	uint64_t slot;	     // holds its descriptor
	struct mf_pypy_resume *resume; // read when first needed
};

// Offsets count from its start.
struct mf_pypy_block {
	struct mf_span span;
	uint64_t node;
	MF_VEC(struct mf_pypy_scope) scopes;   // outermost first
	MF_VEC(struct mf_pypy_detour) detours; // by target
	MF_VEC(struct mf_pypy_guard) guards;   // by offset
	struct mf_map delegations;	       // by scope; from malloc
	bool is_bridge;
	bool has_correction;
	int64_t correction; // see activation.c
};

struct mf_pypy_blocks {
	uint64_t head;			    // 0 until something has been compiled, as it cannot be recognised before
	MF_VEC(struct mf_pypy_block) known; // by address
};

// With nothing held. Gives true if it has just been found.
bool mf_pypy_blocks_find_head(struct mf_pypy_blocks *blocks, const struct mf_pypy_description *description,
			      struct mf_target *target);
// NULL if no block holds `address`. Valid until the next call.
struct mf_pypy_block *mf_pypy_blocks_find(struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, uint64_t address);
bool mf_pypy_blocks_start_in(const struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, struct mf_span span);
void mf_pypy_blocks_forget(struct mf_pypy_blocks *blocks);
