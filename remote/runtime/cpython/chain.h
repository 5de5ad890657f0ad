// chain.h: follows the frames of one thread state. Only pointers are read here: names come later.
#pragma once

#include "runtime/cpython/state.h"

enum { MF_OWNED_BY_GENERATOR = 1, MF_OWNED_BY_EVALUATOR = 3 }; // higher owners are not Python's frames either
enum { MF_TLBC_ENTRIES = 8 };

// How much of a frame is read.
enum { MF_MAX_FRAME_HEADER = 128 };
size_t mf_frame_header_size(const struct mf_cpython_layout *layout);

struct mf_chain_frame {
	uint64_t address, code;
	int64_t position; // in the bytecode, as mf_line_at counts
	uint64_t anchor;
	bool is_generator; // not read before 3.9
	bool jit_run;	   // set once the native frames are known
};

static inline uint64_t mf_frame_identity(const struct mf_chain_frame *frame)
{
	return (frame->address * MF_HASH_MULTIPLIER ^ frame->code) * MF_HASH_MULTIPLIER + (uint64_t)frame->position;
}

// A zeroed chain is empty, and its storage is reused.
struct mf_chain {
	uint64_t tstate;
	MF_VEC(struct mf_chain_frame) frames; // innermost first
	MF_VEC(uint64_t) cframes;	      // 3.10: one in each call of the evaluator, innermost first
	const char *gap;		      // why older frames are missing
};

// Starts at the innermost frame or, if that is not 0, at `start`: a _PyCFrame on 3.11 and 3.12, and later a frame.
void mf_chain_walk(struct mf_chain *chain, struct mf_cpython *python, struct mf_snapshot *snapshot, uint64_t tstate,
		   uint64_t start);
// Appends a frame that no thread is running, `alone` or with its callers. Gives why frames are missing, or NULL.
const char *mf_chain_add_parked(struct mf_chain *chain, struct mf_cpython *python, struct mf_snapshot *snapshot,
				uint64_t frame, bool alone);
void mf_chain_free(struct mf_chain *chain);

extern const char mf_gap_callers_unlinked[];
extern const char mf_gap_mid_yield[];
