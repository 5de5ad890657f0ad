// block.h: one piece of the code that PyPy has compiled: a loop, or a bridge for a guard that often failed.
#pragma once

#include "runtime/pypy/resume.h"

// A Python frame that is live in a stretch of a block. Laid out as in the target.
struct mf_pypy_scope {
	uint64_t id; // of the frame's code object
	int64_t start, end;
	int64_t unused;
};

// A conditional jump to code that lies out of line: a slow path, or a guard's exit.
struct mf_pypy_detour {
	uint64_t target, source;
};

struct mf_pypy_guard {
	uint64_t offset;
	uint64_t call_start;	       // where the guard's last call that may look at the frames is prepared; 0 if none
	uint64_t slot;		       // holds the guard's descriptor
	struct mf_pypy_resume *resume; // read when first needed
};

// Offsets count from the block's start.
struct mf_pypy_block {
	struct mf_span span;
	uint64_t node;
	MF_VEC(struct mf_pypy_scope) scopes;   // outermost first
	MF_VEC(struct mf_pypy_detour) detours; // by target
	MF_VEC(struct mf_pypy_guard) guards;   // by offset
	struct mf_map delegations;	       // by scope; from malloc
	uint64_t loop_start;		       // only where scopes do not show inlining; 0 if the block has no loop
	bool is_bridge;			       // only where they do
	bool has_correction;
	int64_t correction; // see activation.c
};
