// tstates.h: which thread states belong to which thread, and who holds the GIL.
//
// The lists are walked with no thread held. A runtime's `copy` then only checks the list heads, where
// new thread states go in.
#pragma once

#include "runtime/cpython/locate.h"
#include "runtime/cpython/objects.h"
#include "runtime/runtime.h"

struct mf_tstate {
	uint64_t address, interp;
	uint64_t thread_id; // pthread_self()
	pid_t tid;
	bool had_no_frames; // so its thread may not have claimed the state yet
	bool may_be_lent;   // to 3.12, any thread can run a subinterpreter's first thread state
};

struct mf_tstate_list {
	MF_VEC(struct mf_tstate) all;
};

struct mf_list_head {
	uint64_t interp, first, second, first_thread;
};

struct mf_tstates {
	const struct mf_cpython_build *build;
	struct mf_tstate_list known; // newest interpreter first
	MF_VEC(struct mf_list_head) heads;
	bool outdated;
	unsigned mark_owner;	    // of the states that our plan finds
	struct mf_snapshot present; // open, and renewed by each refresh
	struct mf_forecast forecast;
};

void mf_tstates_refresh(struct mf_tstates *tstates, struct mf_target *target);
void mf_tstates_free(struct mf_tstates *tstates);

static inline bool mf_lends_tstates(const struct mf_cpython_layout *layout)
{
	return layout->version <= MF_PYTHON(3, 12);
}

// With the thread held: lists its thread states, and the states that it may have borrowed.
void mf_tstates_select(struct mf_tstates *tstates, struct mf_snapshot *snapshot,
		       const struct mf_captured_thread *thread, struct mf_tstate_list *ret);
bool mf_tstate_holds_gil(const struct mf_cpython_build *build, struct mf_snapshot *memory,
			 const struct mf_tstate *tstate);
bool mf_tstate_runs_python(const struct mf_cpython_build *build, struct mf_snapshot *memory,
			   const struct mf_tstate *tstate);
// From 3.7.
uint64_t mf_interp_gil(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp);
// A thread state, or 0.
uint64_t mf_interp_gil_holder(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp);
// Whether any thread is collecting garbage in the interpreter.
bool mf_interp_is_collecting(const struct mf_cpython_build *build, struct mf_snapshot *memory, uint64_t interp);
