// task_walk.h: what the readers of asyncio tasks and of greenlets share.
#pragma once

#include "runtime/cpython/chain.h"
#include "runtime/cpython/kinds.h"

struct mf_task_walk {
	struct mf_cpython *python;
	struct mf_inspection *inspection;
	struct mf_objects objects;
	struct mf_chain chain; // of the task at hand
	struct mf_python_stack stack;
};

// Names the chain's frames, and hands the task to the inspection. `name` is a str, or an int that numbers a task; if it
// is neither, `fallback` is used.
void mf_report_task(struct mf_task_walk *walk, const char *kind, uint64_t name, const char *fallback);
