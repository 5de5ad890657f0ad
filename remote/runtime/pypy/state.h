// state.h: what we know of one PyPy in the target, which the files of this folder share.
#pragma once

#include "runtime/pypy/blocks.h"
#include "runtime/pypy/chain.h"
#include "runtime/pypy/threads.h"

struct mf_pypy {
	struct mf_runtime runtime;
	struct mf_modules *modules;
	struct mf_pypy_description description;
	struct mf_pypy_threads threads;
	struct mf_pypy_codes codes;
	struct mf_pypy_blocks blocks;
	struct mf_span arena; // a mapping that was seen to hold blocks
	unsigned arena_generation;
	bool has_told_of_inlining;

	// Scratch for one copy.
	struct mf_pypy_frames frames; // outermost first
	struct mf_pypy_chain chain;
	struct mf_pypy_reads reads;
	struct mf_snapshot second_reading;
};

// An entry of the shadow stack: an interpreted frame, or a running piece of compiled code.
struct mf_pypy_entry {
	uint64_t address;
	uint64_t value; // the id of the code object, or the base of the compiled code's native frame
	bool is_compiled;
};

struct mf_pypy_copy {
	MF_VEC(struct mf_pypy_entry) entries;  // outermost first
	MF_VEC(struct mf_python_frame) frames; // outermost first; `anchor` is the index of the frame's entry
	MF_VEC(uint64_t) bases;		       // of the compiled entries, innermost first
	mf_doubts doubts;
	bool holds_gil, runs_python;
	bool needs_blocks, needs_native_frames;
	bool may_lack_inlined_calls;
};
