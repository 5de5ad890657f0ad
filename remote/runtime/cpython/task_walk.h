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

// Names the chain's frames, and hands them over. `name` is a str, an int that numbers a task, or else `fallback`.
void mf_report_task(struct mf_task_walk *walk, const char *kind, uint64_t name, const char *fallback);
