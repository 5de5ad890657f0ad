// process_cycles.c: the cycles in which a graph's processes wait for each other.
#include "diagnose/wait_links.h"

static void drop_outdated_dumps(struct mf_wait_graph *graph)
{
	size_t kept = 0;
	MF_EACH(process, &graph->processes) {
		if (mf_map_get(&graph->by_pid, (uint64_t)(*process)->pid) == *process)
			graph->processes.items[kept++] = *process;
		else
			mf_stalled_free(*process);
	}
	graph->processes.count = kept;
}

static bool add_cycle(struct mf_wait_graph *graph, const struct mf_nodes *threads)
{
	size_t count = threads->list.count;
	const struct mf_cycle_member **members = mf_calloc(count, sizeof(void *));
	if (!members)
		return false;
	for (size_t i = 0; i < count; i++)
		members[i] = &threads->list.items[i]->thread;
	struct mf_probable_deadlock cycle = { count, mf_pool_bytes(&graph->texts, members, count * sizeof(void *)) };
	free(members);
	const struct mf_probable_deadlock *kept = mf_pool_bytes(&graph->texts, &cycle, sizeof cycle);
	return cycle.members && kept && mf_vec_push(&graph->cycles, kept);
}

struct mf_error *mf_wait_graph_find_deadlocks(struct mf_wait_graph *graph,
					      const struct mf_probable_deadlock *const **ret, size_t *count)
{
	uint64_t failures = mf_allocation_failures();
	graph->cycles.count = 0;
	mf_net_free(&graph->net);
	drop_outdated_dumps(graph);
	if (mf_link_waits(graph)) {
		struct mf_nodes threads = { 0 };
		MF_EACH(process, &graph->processes)
			if ((*process)->node && mf_net_find_cycle(&graph->net, (*process)->node->stand_in, &threads))
				add_cycle(graph, &threads);
		mf_vec_free(&threads.list);
	}
	bool has_failed = mf_allocation_failures() != failures;
	*ret = graph->cycles.items;
	*count = has_failed ? 0 : graph->cycles.count;
	return has_failed ? mf_error_shortage(mf_allocation_errno(), 0) : NULL;
}
