#include "diagnose/wait_links.h"

#include "diagnose/children.h"
#include "diagnose/file_locks.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

// The search has to be whole, and is made only once for processes that all seem stuck, so it gets more time.
#define SEARCH_TIME (10 * MF_INVENTORY_TIME)

struct linking {
	struct mf_wait_graph *graph;
	struct mf_map ends, memories; // their nodes
	uint64_t deadline;
};

static struct mf_stalled_process *find_process(const struct mf_wait_graph *graph, pid_t pid)
{
	return mf_map_get(&graph->by_pid, (uint64_t)pid);
}

static struct mf_node *node_of_process(const struct mf_wait_graph *graph, pid_t pid)
{
	const struct mf_stalled_process *process = find_process(graph, pid);
	return process ? process->node : NULL;
}

// A process can act if any of its threads can. A thread that only its own process can wake adds nothing to that. Still,
// it is idle rather than stuck, and so is a thread that joins it.
static void add_nodes(struct mf_wait_net *net, struct mf_stalled_process *process)
{
	process->node = mf_net_add(net);
	MF_EACH(thread, &process->threads) {
		thread->node = NULL;
		if (thread->need == MF_NEEDS_OWN_PROCESS)
			continue;
		if ((thread->node = mf_net_add(net)))
			thread->node->thread = (struct mf_cycle_member){ process->pid, thread->tid, thread->text };
		mf_node_link(process->node, thread->node);
	}
	if (process->node)
		process->node->stand_in = mf_stalled_find_thread(process, process->pid)->node;
}

static void link_threads_and_children(const struct mf_wait_graph *graph, struct mf_stalled_process *process)
{
	process->children.list.count = 0;
	bool knows_children = mf_list_children(process->pid, &process->children);
	if (!knows_children)
		mf_node_set_free(process->node);
	MF_EACH(thread, &process->threads) {
		if (thread->need == MF_NEEDS_THREAD) {
			const struct mf_stalled_thread *other = mf_stalled_find_thread(process, thread->other);
			mf_node_link(thread->node, other ? other->node : NULL);
		} else if (thread->need == MF_NEEDS_CHILD && (thread->other || !process->children.list.count)) {
			mf_node_link(thread->node, node_of_process(graph, thread->other));
		} else if (thread->need == MF_NEEDS_CHILD) {
			MF_EACH(child, &process->children.list)
				mf_node_link(thread->node, node_of_process(graph, *child));
		}
	}
}

static bool is_alive(pid_t pid)
{
	struct mf_proc_status status;
	return !mf_proc_read_status_of(pid, &status) || !mf_proc_state_is_dead(status.state) || status.threads > 1;
}

// A child whose descriptors we may not read, such as one that sudo runs, may have inherited any of its parent's.
static bool has_hidden_child(const struct mf_inventory *inventory, const struct mf_stalled_process *process)
{
	MF_EACH(child, &process->children.list)
		if (!mf_map_get(&inventory->searched, (uint64_t)*child) && is_alive(*child))
			return true;
	return false;
}

static struct mf_node *node_of_end(struct linking *linking, struct mf_end end, bool may_be_idle)
{
	struct mf_wait_graph *graph = linking->graph;
	uint64_t key = (end.key << 1 | (end.access == S_IWUSR)) << 1 | may_be_idle;
	struct mf_node *node = mf_map_get(&linking->ends, key);
	if (node || !(node = mf_net_add(&graph->net)))
		return node;
	mf_map_put(&linking->ends, key, node);
	struct mf_holder *holders;
	size_t count = mf_inventory_find(&graph->inventory, end.key, &holders);
	for (size_t i = 0; i < count; i++) {
		if (end.access && !mf_holder_has_end(&holders[i], end.access))
			continue;
		const struct mf_stalled_process *holder = find_process(graph, holders[i].pid);
		mf_node_link(node, holder && !(may_be_idle && holder->is_supervisor) ? holder->node : NULL);
	}
	if (!node->inputs.list.count) // the holder is out of our sight
		mf_node_set_free(node);
	return node;
}

static void link_file_lock(struct linking *linking, struct mf_stalled_thread *thread)
{
	struct mf_wait_graph *graph = linking->graph;
	struct mf_blockers blockers = { 0 };
	if (!mf_find_blockers(&graph->inventory, &thread->request, linking->deadline, &blockers))
		blockers.list.count = 0;
	// The thread needs every lock to go, and one more input, which says that all locks are linked.
	struct mf_node *lock = NULL;
	MF_EACH(blocker, &blockers.list) {
		if (blocker == blockers.list.items || !mf_is_same_lock(blocker - 1, blocker)) {
			lock = mf_net_add(&graph->net);
			thread->node->needed++;
			mf_node_link(thread->node, lock);
		}
		mf_node_link(lock, node_of_process(graph, blocker->holder));
	}
	mf_node_link(thread->node, NULL);
	mf_vec_free(&blockers.list);
}

static struct mf_node *node_of_memory(struct linking *linking, uint64_t key)
{
	struct mf_node *node = mf_map_get(&linking->memories, key);
	if (!node && (node = mf_net_add(&linking->graph->net)) && !mf_map_put(&linking->memories, key, node))
		return NULL;
	return node;
}

static void link_files(struct linking *linking, struct mf_stalled_process *process)
{
	if (has_hidden_child(&linking->graph->inventory, process))
		mf_node_set_free(process->node);
	MF_EACH(thread, &process->threads) {
		if (!mf_node_is_stuck(thread->node))
			continue;
		if (thread->need == MF_NEEDS_FILE_LOCK)
			link_file_lock(linking, thread);
		else if (thread->need == MF_NEEDS_SHARER)
			mf_node_link(thread->node, node_of_memory(linking, thread->memory));
		MF_EACH(end, &thread->ends)
			mf_node_link(thread->node, node_of_end(linking, *end, thread->may_be_idle));
	}
}

// False if the process's mappings cannot be read.
static bool link_memories_to(struct linking *linking, pid_t pid)
{
	char *text = mf_proc_read(AT_FDCWD, mf_process_path(pid, "maps").text, NULL);
	struct mf_mappings mappings;
	if (!text || !mf_mappings_parse(text, &mappings))
		return false;
	MF_EACH(mapping, &mappings.list)
		if (mapping->inode)
			mf_node_link(mf_map_get(&linking->memories, mf_shared_memory_key(mapping)),
				     node_of_process(linking->graph, pid));
	mf_mappings_free(&mappings);
	return true;
}

// To read a process's mappings takes its lock on them, so only the stalled processes and their next of kin are asked.
static void link_memories(struct linking *linking)
{
	struct mf_map asked = { 0 };
	MF_EACH(entry, &linking->graph->processes) {
		struct mf_stalled_process *process = *entry;
		struct mf_proc_status status;
		if (!link_memories_to(linking, process->pid) || !mf_proc_read_status_of(process->pid, &status)) {
			mf_node_set_free(process->node);
			continue;
		}
		if (!find_process(linking->graph, status.parent) && !mf_map_get(&asked, (uint64_t)status.parent) &&
		    mf_map_put(&asked, (uint64_t)status.parent, process))
			link_memories_to(linking, status.parent);
		MF_EACH(child, &process->children.list)
			if (!find_process(linking->graph, *child))
				link_memories_to(linking, *child);
	}
	mf_map_free(&asked, NULL);
	MF_EACH(process, &linking->graph->processes)
		MF_EACH(thread, &(*process)->threads) {
			struct mf_node *memory = mf_map_get(&linking->memories, thread->memory);
			if (memory && !memory->inputs.list.count)
				mf_node_set_free(memory);
		}
}

static bool may_have_cycle(const struct mf_wait_graph *graph)
{
	size_t stuck = 0;
	MF_EACH(process, &graph->processes)
		stuck += mf_node_is_stuck((*process)->node);
	return stuck > 1;
}

// Each thread then has slept from its dump until now, and so all have at the time of the inventory.
static void look_again(const struct mf_wait_graph *graph)
{
	MF_EACH(process, &graph->processes) {
		if (mf_stalled_is_unchanged(*process))
			continue;
		mf_node_set_free((*process)->node);
		MF_EACH(thread, &(*process)->threads)
			mf_node_set_free(thread->node);
	}
}

bool mf_link_waits(struct mf_wait_graph *graph)
{
	if (graph->processes.count < 2)
		return false;
	MF_EACH(process, &graph->processes)
		add_nodes(&graph->net, *process);
	MF_EACH(process, &graph->processes)
		link_threads_and_children(graph, *process);
	if (!may_have_cycle(graph))
		return false;
	mf_inventory_take(&graph->inventory, 0, SEARCH_TIME);
	if (!graph->inventory.is_whole)
		return false;
	struct linking linking = { graph, .deadline = mf_now() + SEARCH_TIME };
	MF_EACH(process, &graph->processes)
		link_files(&linking, *process);
	if (linking.memories.count && may_have_cycle(graph))
		link_memories(&linking);
	mf_map_free(&linking.ends, NULL);
	mf_map_free(&linking.memories, NULL);
	if (!may_have_cycle(graph))
		return false;
	look_again(graph);
	return true;
}
