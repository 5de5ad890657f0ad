// chain.h: follows the frame objects, from each frame to its caller. A link may instead be a reference into a trace
// that is in a call. That call's guard then describes the frames that the link stands for.
#pragma once

#include "runtime/pypy/frames.h"
#include "runtime/pypy/resume.h"

struct mf_pypy_chain {
	struct mf_pypy_frames frames;  // innermost first
	struct mf_map resume_by_guard; // for one instant, as guards move
};

// False if `start` leads to no whole chain. The caller's heap is not marked as failed.
bool mf_pypy_chain_walk(struct mf_pypy_chain *chain, struct mf_pypy_heap heap, struct mf_pypy_codes *codes,
			uint64_t start);
bool mf_pypy_chain_has_finished_frame(const struct mf_pypy_chain *chain, struct mf_pypy_heap heap);
void mf_pypy_chain_begin_instant(struct mf_pypy_chain *chain);
void mf_pypy_chain_free(struct mf_pypy_chain *chain);
