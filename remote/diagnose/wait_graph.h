// wait_graph.h: the stalled processes among many dumps, and the cycles in which they wait for each other.
#pragma once

#include "diagnose/stalled.h"
#include "diagnose/wait_net.h"

struct mf_wait_graph {
	struct mf_inventory inventory; // which the dumps share
	struct mf_pool texts;	       // and the lists of the cycles' members
	MF_VEC(struct mf_stalled_process *) processes;
	struct mf_map by_pid;
	struct mf_wait_net net; // of the last search
	MF_VEC(const struct mf_probable_deadlock *) cycles;
};

// For a finished dump of a running process.
void mf_wait_graph_add(struct mf_wait_graph *graph, const struct mf_program *program,
		       const struct mf_findings *findings);
