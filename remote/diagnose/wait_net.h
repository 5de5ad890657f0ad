// wait_net.h: who can still act, among things that wait for each other. It knows no process.
//
// A node is a thread, a process, or something that threads wait for, such as a pipe's end. Each is taken for stuck
// until `needed` of its inputs are known to be free; what is still stuck once all inputs are linked can never go on.
#pragma once

#include "base/vec.h"
#include "mixedframes.h"

struct mf_node;

struct mf_nodes {
	MF_VEC(struct mf_node *) list;
};

// A node as a search for a cycle reaches it.
struct mf_visit {
	struct mf_node *node;
	unsigned search;
	struct mf_visit *from, *next_in_queue;
};

struct mf_node {
	size_t needed;		       // 0 once the node is free
	struct mf_cycle_member thread; // all 0 unless the node is a thread
	struct mf_node *stand_in;      // if set, cycles lead on to this input alone
	struct mf_nodes inputs, dependents;
	struct mf_node *next_to_spread;
	struct mf_visit visits[2]; // before and after the search has left its first process
	bool is_explained;	   // it waits for a cycle that was found
};

// A zeroed net is empty.
struct mf_wait_net {
	struct mf_nodes nodes;
	unsigned searches;
};

// NULL stands for a node that is free, here and in the other functions. So a lack of memory gives no false cycle.
static inline bool mf_node_is_stuck(const struct mf_node *node)
{
	return node && node->needed;
}

// A node that any one input frees, until `needed` is changed.
struct mf_node *mf_net_add(struct mf_wait_net *net);
void mf_node_link(struct mf_node *node, struct mf_node *input);
void mf_node_set_free(struct mf_node *node);
// Gives the threads of a shortest cycle of stuck nodes from thread `start` through another process, in order. False if
// there is none, or `start` waits for a cycle that was given before.
bool mf_net_find_cycle(struct mf_wait_net *net, struct mf_node *start, struct mf_nodes *ret);
void mf_net_free(struct mf_wait_net *net);
