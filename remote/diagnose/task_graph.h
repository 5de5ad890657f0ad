// task_graph.h: the tasks that a profile has found at one look, and the paths along which they wait for each other.
#pragma once

#include "instant/program.h"

// Of a longer path, the outer tasks are left out.
#define MF_MAX_PATH_LENGTH 128

struct mf_task_node {
	uint64_t address;
	struct mf_runtime *python; // valid during the look
	enum mf_task_state state;
	size_t first_site, depth;
	const char *gap;
	// The first of its awaiters, and a task whose parent it is. Neither leads in a circle.
	struct mf_task_node *parent, *child;
	bool awaits_tasks;
	size_t met_from; // for the search for circles
};

struct mf_task_edge {
	size_t awaited; // an index into `nodes`
	uint64_t awaiter;
};

// Each task is awaited by the next.
struct mf_task_path {
	const struct mf_task_node *nodes[MF_MAX_PATH_LENGTH];
	size_t length;
	bool is_cut;
};

// A zeroed one is ready for mf_task_graph_start.
struct mf_task_graph {
	struct mf_inspection inspection; // first, so that its `add_task` can find the rest
	struct mf_snapshot memory;
	struct mf_forecast forecast;
	struct mf_program *program;
	struct mf_runtime *python; // that is adding tasks
	MF_VEC(struct mf_task_node) nodes;
	MF_VEC(struct mf_task_edge) edges;
	MF_VEC(mf_site) sites;
	struct mf_map by_address;
};

// Forgets the tasks, and fetches the forecast's pages. The runtime then adds tasks through `inspection`.
void mf_task_graph_start(struct mf_task_graph *graph, struct mf_program *program);
// Visits a path from each task that awaits no other, and one more for each further awaiter of any task. So every task
// and every wait is on some path, and tasks that share what they await cannot multiply the paths.
void mf_task_graph_each_path(struct mf_task_graph *graph, void (*visit)(const struct mf_task_path *path, void *arg),
			     void *arg);
void mf_task_graph_free(struct mf_task_graph *graph);
