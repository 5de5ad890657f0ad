#include "diagnose/wait_graph.h"

struct mf_wait_graph *mf_wait_graph_create(void)
{
	return mf_calloc(1, sizeof(struct mf_wait_graph));
}

void mf_wait_graph_free(struct mf_wait_graph *graph)
{
	if (!graph)
		return;
	MF_EACH(process, &graph->processes)
		mf_stalled_free(*process);
	mf_vec_free(&graph->processes);
	mf_map_free(&graph->by_pid, NULL);
	mf_inventory_free(&graph->inventory);
	mf_pool_free(&graph->texts);
	mf_net_free(&graph->net);
	mf_vec_free(&graph->cycles);
	free(graph);
}

void mf_wait_graph_add(struct mf_wait_graph *graph, const struct mf_program *program,
		       const struct mf_findings *findings)
{
	const struct mf_target *target = program->target;
	mf_map_remove(&graph->by_pid, (uint64_t)target->pid);
	struct mf_stalled_process *process = mf_stalled_copy(program, findings, &graph->texts);
	if (process && mf_vec_push(&graph->processes, process))
		mf_map_put(&graph->by_pid, (uint64_t)target->pid, process);
	else if (process)
		mf_stalled_free(process);
}
