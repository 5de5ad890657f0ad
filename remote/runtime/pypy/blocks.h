// blocks.h: PyPy's map of its compiled code, a skip list that it keeps for vmprof.
#pragma once

#include "runtime/pypy/block.h"

struct mf_pypy_blocks {
	uint64_t head;			    // 0 until something is compiled: an empty list cannot be recognised
	MF_VEC(struct mf_pypy_block) known; // by address
};

// With no thread held. Gives true if this call has found the head.
bool mf_pypy_blocks_find_head(struct mf_pypy_blocks *blocks, const struct mf_pypy_description *description,
			      struct mf_target *target);
// NULL if no block holds `address`. Valid until the next call.
struct mf_pypy_block *mf_pypy_blocks_find(struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, uint64_t address);
bool mf_pypy_blocks_start_in(const struct mf_pypy_blocks *blocks, struct mf_pypy_heap *heap, struct mf_span span);
void mf_pypy_blocks_forget(struct mf_pypy_blocks *blocks);
