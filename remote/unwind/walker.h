// walker.h: from a thread's registers to its native frames.
#pragma once

#include "unwind/rule.h"

struct mf_walker {
	struct mf_modules *modules;
	struct mf_accessors *accessors;
	struct mf_map rules; // by code address
};

enum mf_walk_flag {
	MF_WALK_KNOWN_RULES = 1 << 0, // open no file and learn nothing, as the thread is stopped
	MF_WALK_DIRECT = 1 << 1,      // libunwind steps every frame
	MF_WALK_GUESS = 1 << 2,	      // a missing frame pointer may be worked out from the code
};

struct mf_error *mf_walker_init(struct mf_walker *walker, struct mf_modules *modules);
void mf_walker_deinit(struct mf_walker *walker);
// For when code was unmapped.
void mf_walker_forget_rules(struct mf_walker *walker);

// These replace `ret` with as many frames as could be found, and the reason why no more.
void mf_walk(struct mf_walker *walker, const struct mf_registers *registers, struct mf_snapshot *stack, unsigned flags,
	     struct mf_native_stack *ret);
// The direct path over a thread that we have stopped: registers and stack come through ptrace.
void mf_walk_stopped_thread(struct mf_walker *walker, pid_t tid, struct mf_native_stack *ret);
// Why a stack that ended so has a gap.
const char *mf_unwind_status_text(enum mf_unwind_status status);
