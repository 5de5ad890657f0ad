// inspect.h: values and tasks: the `inspect` of the runtime table, and what its parts share.
#pragma once

#include "runtime/cpython/chain.h"
#include "runtime/cpython/kinds.h"

extern const struct mf_inspect_ops mf_cpython_inspect_ops;

struct mf_task_walk {
	struct mf_cpython *python;
	struct mf_inspection *inspection;
	struct mf_objects objects;
	struct mf_chain chain; // of the task at hand
	struct mf_python_stack stack;
};

// Names the chain's frames, and hands them over. `name` is a str, an int that numbers a task, or else `fallback`.
void mf_report_task(struct mf_task_walk *walk, const char *kind, uint64_t name, const char *fallback);

const struct mf_variable *mf_cpython_read_locals(struct mf_objects objects, struct mf_inspection *inspection,
						 uint64_t frame, bool arguments_only);
void mf_list_asyncio_tasks(struct mf_task_walk *walk, uint64_t interp);
void mf_search_greenlets(struct mf_task_walk *walk, uint64_t interp, int proc_tasks);
void mf_list_greenlets(struct mf_task_walk *walk);

// Fills the chain with the frames of a coroutine and of what it awaits. False if it is running, or has ended.
bool mf_walk_awaits(struct mf_task_walk *walk, uint64_t coroutine);
