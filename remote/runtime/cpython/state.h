// state.h: what we know of one CPython in the target, which the files of this folder share.
#pragma once

#include "runtime/cpython/codes.h"
#include "runtime/cpython/executors.h"
#include "runtime/cpython/locate.h"
#include "runtime/cpython/names.h"
#include "runtime/cpython/tstates.h"
#include "runtime/runtime.h"
#include "target/watch.h"

// Where one interpreter's asyncio lists its tasks.
struct mf_task_registry {
	uint64_t interp;
	uint64_t set; // of weak references; may be 0
	// From 3.14, tasks that are written in C are in linked lists instead. All 0 if there are none.
	uint64_t node_in_task, head_in_thread, head_in_interp;
};

// For asyncio.h.
struct mf_asyncio {
	MF_VEC(struct mf_task_registry) registries;
	MF_VEC(uint64_t) tasks; // of the last listing
	struct mf_map is_listed;
	uint64_t first_missed_at; // when the module _asyncio was first there without its table of offsets
};

// What the last search for greenlets found.
struct mf_greenlets {
	const struct mf_greenlet_layout *layout;
	uint64_t interp;
	struct mf_map types;
	MF_VEC(uint64_t) list; // candidates: not all are greenlets
	struct mf_watch watch; // in a profile
	bool has_told_of_delay;
};

// For greenlet_base.h.
struct mf_greenlet_base {
	struct mf_module *extension; // as of this code generation; NULL if it is not loaded
	unsigned code_generation;
	// What it calls a greenlet's Python function with, from release 1.0 and before it. It calls nothing else so.
	uint64_t call, old_call;
	struct mf_span starter;	 // its function that calls a greenlet's Python function; empty until found
	uint64_t return_address; // of that call
};

// For cells.h. A zeroed one knows no cell.
struct mf_cells {
	struct mf_map by_file;	// by the address of the pooled name
	struct mf_map by_title; // likewise
	uint64_t shell_class;	// IPython's InteractiveShell; 0 until it is found
};

typedef MF_VEC(uint64_t) mf_callees;

// For collector.h. A zeroed one has not been looked for yet.
struct mf_collector {
	bool was_sought;
	mf_function_parts parts; // of the function, of its caller, and of the copies of it that we have met
	uint64_t size;		 // of the function
	mf_callees callees;	 // likewise; sorted
	struct mf_map examined;	 // the addresses that were tried for such a copy
};

struct mf_cpython {
	struct mf_runtime runtime;
	struct mf_runtime_context context;
	struct mf_modules *modules;
	struct mf_cpython_build build;
	struct mf_evaluator evaluator;
	struct mf_executors executors;
	struct mf_tstates tstates;
	bool looked_this_round; // at the thread states, with nothing held
	struct mf_codes codes;
	struct mf_cells cells;
	struct mf_collector collector;
	struct mf_thread_names names;
	struct mf_asyncio asyncio;
	struct mf_greenlets greenlets;
	uint64_t modules_key, modules_expire; // a profile looks for the modules of tasks again when either tells it to
	struct mf_greenlet_base greenlet_base;
};

// Brings the thread states up to date, once a round.
void mf_cpython_look(struct mf_cpython *python);
