// walker.h: from a thread's registers to its native frames.
#pragma once

#include "jit/guide.h"
#include "unwind/rule.h"

struct mf_walker {
	struct mf_modules *modules;
	struct mf_code_map *code_map;
	struct mf_accessors *accessors;
	struct mf_map rules;	  // by address, for code in modules
	struct mf_map musl_rules; // read from its code
	struct mf_snapshot code;  // what this walk has read of the target's code
	// For recovery.
	struct mf_anchors anchors;
	bool has_anchors;	  // of this walk
	uint64_t anchor_distance; // to the CFA, as seen in a whole stack; 0 until then
	struct mf_native_stack trial;
};

enum mf_walk_flag {
	MF_WALK_KNOWN_RULES = 1 << 0, // open no file and learn nothing, as the thread is stopped
	MF_WALK_DIRECT = 1 << 1,      // libunwind steps every frame
	MF_WALK_GUESS = 1 << 2,	      // a missing frame pointer may be worked out from the code
};

struct mf_error *mf_walker_init(struct mf_walker *walker, struct mf_modules *modules, struct mf_code_map *code_map);
void mf_walker_deinit(struct mf_walker *walker);
// For when code was unmapped.
void mf_walker_forget_rules(struct mf_walker *walker);

// These replace `ret` with as many frames as could be found. Where a frame's caller cannot be found, the walk
// leaves a gap and resumes at the guide's next anchor, if there is one.
void mf_walk(struct mf_walker *walker, struct mf_guide guide, const struct mf_registers *registers,
	     struct mf_snapshot *stack, unsigned flags, struct mf_native_stack *ret);
// The direct path over a thread that we have stopped: registers and stack come through ptrace.
void mf_walk_stopped_thread(struct mf_walker *walker, struct mf_guide guide, pid_t tid, struct mf_native_stack *ret);
// Why a stack that ended so has a gap.
const char *mf_unwind_status_text(enum mf_unwind_status status);
