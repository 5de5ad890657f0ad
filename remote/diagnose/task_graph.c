#include "diagnose/task_graph.h"

static void add_task(struct mf_inspection *inspection, const struct mf_found_task *task)
{
	struct mf_task_graph *graph = (struct mf_task_graph *)inspection;
	struct mf_task_node node = { .address = task->address,
				     .python = graph->python,
				     .state = task->state,
				     .first_site = graph->sites.count,
				     .depth = task->stack->frames.count };
	MF_EACH(frame, &task->stack->frames) {
		const struct mf_site_record *site = mf_sites_python(&graph->program->sites, frame);
		if (!site || !mf_vec_push(&graph->sites, site->id))
			return;
		node.gap = frame->gap;
	}
	if (!mf_vec_push(&graph->nodes, node))
		return;
	MF_EACH(awaiter, task->awaiters)
		if (awaiter->is_waiting &&
		    !mf_vec_push(&graph->edges, ((struct mf_task_edge){ graph->nodes.count - 1, awaiter->task })))
			return;
}

void mf_task_graph_start(struct mf_task_graph *graph, struct mf_program *program)
{
	graph->program = program;
	graph->inspection = (struct mf_inspection){ .memory = &graph->memory,
						    .notices = program->notices,
						    .types = graph->inspection.types,
						    .add_task = add_task,
						    .is_for_profile = true };
	graph->nodes.count = graph->edges.count = graph->sites.count = 0;
	mf_snapshot_cache_forecast(&graph->memory, program->target, &graph->forecast);
}

// NULL if the awaiter was not found waiting.
static struct mf_task_node *awaiter_of(const struct mf_task_graph *graph, const struct mf_task_edge *edge)
{
	struct mf_task_node *awaiter = mf_map_get(&graph->by_address, edge->awaiter);
	return awaiter && awaiter->state != MF_TASK_RUNNING ? awaiter : NULL;
}

// Tasks in a deadlock await each other. The wait that closes such a circle is left out.
static void cut_circles(struct mf_task_graph *graph)
{
	for (size_t start = 1; start <= graph->nodes.count; start++) {
		struct mf_task_node *last = NULL;
		struct mf_task_node *node = &graph->nodes.items[start - 1];
		for (; node && !node->met_from; last = node, node = node->parent)
			node->met_from = start;
		if (last && node && node->met_from == start)
			last->parent = NULL;
	}
}

static void link_nodes(struct mf_task_graph *graph)
{
	mf_map_clear(&graph->by_address, NULL);
	if (!graph->edges.count)
		return;
	MF_EACH(node, &graph->nodes)
		mf_map_put(&graph->by_address, node->address, node);
	MF_EACH(edge, &graph->edges)
		if (!graph->nodes.items[edge->awaited].parent)
			graph->nodes.items[edge->awaited].parent = awaiter_of(graph, edge);
	cut_circles(graph);
	MF_EACH(edge, &graph->edges) {
		struct mf_task_node *awaited = &graph->nodes.items[edge->awaited];
		struct mf_task_node *awaiter = awaiter_of(graph, edge);
		if (awaiter && awaited->parent)
			awaiter->awaits_tasks = true;
		if (awaited->parent)
			awaited->parent->child = awaited;
	}
}

// Adds `node` and its ancestors, up to but without `end`.
static void climb(struct mf_task_path *path, const struct mf_task_node *node, const struct mf_task_node *end)
{
	for (; node != end && path->length < MF_MAX_PATH_LENGTH; node = node->parent)
		path->nodes[path->length++] = node;
	path->is_cut = node != end;
}

static const struct mf_task_node *descend(const struct mf_task_node *node)
{
	for (size_t length = 0; node->child && length < MF_MAX_PATH_LENGTH / 2; length++)
		node = node->child;
	return node;
}

void mf_task_graph_each_path(struct mf_task_graph *graph, void (*visit)(const struct mf_task_path *path, void *arg),
			     void *arg)
{
	struct mf_task_path path;
	link_nodes(graph);
	MF_EACH(node, &graph->nodes) {
		if (node->awaits_tasks)
			continue;
		path.length = 0;
		climb(&path, node, NULL);
		visit(&path, arg);
	}
	MF_EACH(edge, &graph->edges) {
		const struct mf_task_node *awaited = &graph->nodes.items[edge->awaited];
		const struct mf_task_node *awaiter = awaiter_of(graph, edge);
		if (!awaiter || !awaited->parent || awaiter == awaited->parent)
			continue;
		path.length = 0;
		climb(&path, descend(awaited), awaited->parent);
		climb(&path, awaiter, NULL);
		visit(&path, arg);
	}
}

void mf_task_graph_free(struct mf_task_graph *graph)
{
	mf_map_free(&graph->inspection.types, free);
	mf_snapshot_free(&graph->memory);
	mf_vec_free(&graph->forecast.pages);
	mf_vec_free(&graph->nodes);
	mf_vec_free(&graph->edges);
	mf_vec_free(&graph->sites);
	mf_map_free(&graph->by_address, NULL);
}
