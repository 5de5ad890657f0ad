// task_walk.h: what the readers of asyncio tasks, of greenlets and of locks share.
#pragma once

#include "runtime/cpython/chain.h"
#include "runtime/cpython/kinds.h"

struct mf_task_walk {
	struct mf_cpython *python;
	struct mf_inspection *inspection;
	struct mf_objects objects;
	// Of the task at hand.
	struct mf_chain chain;
	struct mf_python_stack stack;
	mf_awaiters awaiters;
	size_t callbacks_read; // of all tasks
	struct mf_thread_names green_threads;
};

// Names the chain's frames, and hands the task to the inspection, with those frames and the awaiters. `name` is a str,
// or an int that numbers a task; if it is neither, the task keeps the name that it has.
void mf_report_task(struct mf_task_walk *walk, struct mf_found_task task, uint64_t name);
void mf_end_task_walk(struct mf_task_walk *walk);
