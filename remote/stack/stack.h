// stack.h: a thread's finished stack, as a list of sites.
#pragma once

#include "stack/merge.h"

// A zeroed stack is valid, and its storage is reused.
struct mf_stack {
	struct mf_thread result; // what the library's caller gets; points into `sites`
	MF_VEC(mf_site) sites;
	MF_VEC(uint64_t) identities; // for each site: its Python frame's identity, or 0; only with `has_python_frames`
	bool runs_python, has_python_frames;
	mf_python_mask gils_held;
	uint64_t instruction;		   // of the innermost Python frame, or 0
	uint64_t turn_key, collection_key; // see struct mf_python_stack
	bool is_lost;			   // nothing but one gap
};

// Replaces the stack with the frames that are not hidden. `facts` is the result without its frames.
// False when memory runs out.
bool mf_stack_set(struct mf_stack *stack, const struct mf_thread *facts, const struct mf_merged_stack *merged);
// For a thread whose frames cannot be had: one gap, or no frame at all if `reason` is NULL.
void mf_stack_set_lost(struct mf_stack *stack, struct mf_sites *sites, pid_t tid, enum mf_thread_state state,
		       const char *reason);
// Puts a gap in place of all but that many outer frames.
void mf_stack_keep_outer(struct mf_stack *stack, struct mf_sites *sites, size_t count, const char *reason);
void mf_stack_free(struct mf_stack *stack);
