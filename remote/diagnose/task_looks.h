// task_looks.h: a profile's looks at the tasks of a target that runs on.
//
// A look fetches the pages that the last look needed, and reads all tasks from those. The pages differ in age, so the
// chain of a task that moved meanwhile may be torn. A chain therefore counts only if it is *proven*: a chain with the
// same frames was once read by itself, and rechecked within microseconds. Any other task is read again in that way.
#pragma once

#include "diagnose/task_graph.h"
#include "target/recheck.h"

struct mf_proven_chain;

// A zeroed one is ready.
struct mf_task_looks {
	struct mf_task_graph all, one; // of the look, and of the path that is being proved
	struct mf_recheck recheck;
	unsigned generation;  // of the runtimes that `revisits` point to
	unsigned proofs_left; // in this look
	uint64_t count, types_expire;
	MF_VEC(mf_site) chain;		      // at hand
	struct mf_map proven;		      // by a hash of the sites
	MF_VEC(struct mf_proven_chain *) met; // in this look
	MF_VEC(struct mf_task_node) revisits; // only their addresses and Pythons count
	bool is_revisiting;		      // nothing is counted then

	struct mf_task_look result;
	MF_VEC(struct mf_await_chain) chains;
	MF_VEC(const struct mf_await_chain *) pointers;
	MF_VEC(mf_site) sites;
};

// Fills in `result`.
void mf_look_at_tasks(struct mf_task_looks *looks, struct mf_program *program);
void mf_task_looks_free(struct mf_task_looks *looks);
