// locate.h: recognises CPython in a module, and finds its version and its roots.
#pragma once

#include "elf/modules.h"
#include "runtime/cpython/layout.h"

#define MF_VERSION_SIZE 32
#define MF_CPYTHON_SECTION ".PyRuntime" // from 3.10

struct mf_cpython_build {
	struct mf_cpython_layout layout;
	char version[MF_VERSION_SIZE];
	bool is_candidate;		   // for a release
	struct mf_span evaluator;	   // empty if the executable exports nothing
	uint64_t runtime;		   // _PyRuntime, from 3.7
	uint64_t interpreters;		   // where the head of the interpreters' list is kept
	uint64_t current_tstate;	   // _PyThreadState_Current, to 3.6
	uint64_t none;			   // the object None; 0 if the executable exports nothing
	uint64_t code_type, function_type; // likewise
	uint64_t gil_lock;		   // 2.7: where the pointer to the GIL is kept
	struct mf_span import_locker;	   // _PyImport_AcquireLock, to 3.11
};

// Leaves `found` false if the module holds no CPython. MF_GONE means that CPython has not started yet.
struct mf_error *mf_cpython_locate(struct mf_modules *modules, struct mf_module *module, bool *found,
				   struct mf_cpython_build *ret);
