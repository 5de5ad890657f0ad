// state.h: what we know of one CPython in the target, which the files of this folder share.
#pragma once

#include "runtime/cpython/codes.h"
#include "runtime/cpython/executors.h"
#include "runtime/cpython/locate.h"
#include "runtime/cpython/names.h"
#include "runtime/cpython/tstates.h"
#include "runtime/runtime.h"

// What the last search for greenlets found.
struct mf_greenlets {
	const struct mf_greenlet_layout *layout;
	struct mf_map types;
	MF_VEC(uint64_t) list; // candidates: not all are greenlets
};

struct mf_cpython {
	struct mf_runtime runtime;
	struct mf_modules *modules;
	struct mf_cpython_build build;
	struct mf_evaluator evaluator;
	struct mf_executors executors;
	struct mf_tstates tstates;
	bool looked_this_round; // at the thread states, with nothing held
	struct mf_codes codes;
	struct mf_thread_names names;
	struct mf_greenlets greenlets;
};

// Brings the thread states up to date, once a round.
void mf_cpython_look(struct mf_cpython *python);
