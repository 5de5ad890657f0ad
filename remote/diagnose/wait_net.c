#include "diagnose/wait_net.h"

struct mf_node *mf_net_add(struct mf_wait_net *net)
{
	struct mf_node *node = mf_calloc(1, sizeof *node);
	if (!node || !mf_vec_push(&net->nodes.list, node)) {
		free(node);
		return NULL;
	}
	node->needed = 1;
	return node;
}

// Spreads a change from `first` to those who wait for it. `passes_on` makes the change, and is true once for a node.
static void spread(struct mf_node *first, bool (*passes_on)(struct mf_node *node))
{
	first->next_to_spread = NULL;
	for (struct mf_node *pending = first; pending;) {
		struct mf_node *node = pending;
		pending = node->next_to_spread;
		MF_EACH(dependent, &node->dependents.list) {
			if (!passes_on(*dependent))
				continue;
			(*dependent)->next_to_spread = pending;
			pending = *dependent;
		}
	}
}

static bool count_free_input(struct mf_node *node)
{
	return node->needed && !--node->needed;
}

void mf_node_set_free(struct mf_node *node)
{
	if (!mf_node_is_stuck(node))
		return;
	node->needed = 0;
	spread(node, count_free_input);
}

void mf_node_link(struct mf_node *node, struct mf_node *input)
{
	if (!mf_node_is_stuck(node))
		return;
	if (mf_node_is_stuck(input) && mf_vec_push(&node->inputs.list, input) &&
	    mf_vec_push(&input->dependents.list, node))
		return;
	if (count_free_input(node))
		spread(node, count_free_input);
}

static bool explain(struct mf_node *node)
{
	bool is_new = node->needed && !node->is_explained;
	node->is_explained = true;
	return is_new;
}

// Searches breadth first. Gives the visit that has come back to `start`, or NULL.
static const struct mf_visit *search_from(struct mf_node *start, unsigned search)
{
	struct mf_visit *last = &start->visits[0];
	*last = (struct mf_visit){ start, .search = search };
	for (struct mf_visit *visit = last; visit; visit = visit->next_in_queue) {
		const struct mf_node *node = visit->node;
		bool has_left =
			visit == &node->visits[1] || (node->thread.pid && node->thread.pid != start->thread.pid);
		MF_EACH(input, &node->inputs.list) {
			struct mf_visit *next = &(*input)->visits[has_left];
			if (!mf_node_is_stuck(*input) || (*input)->is_explained || next->search == search ||
			    (node->stand_in && *input != node->stand_in))
				continue;
			*next = (struct mf_visit){ *input, search, .from = visit };
			if (*input == start)
				return next;
			last->next_in_queue = next;
			last = next;
		}
	}
	return NULL;
}

bool mf_net_find_cycle(struct mf_wait_net *net, struct mf_node *start, struct mf_nodes *ret)
{
	const struct mf_visit *end =
		mf_node_is_stuck(start) && !start->is_explained ? search_from(start, ++net->searches) : NULL;
	if (!end)
		return false;
	size_t count = 0;
	for (const struct mf_visit *visit = end->from; visit; visit = visit->from)
		count += visit->node->thread.tid != 0;
	if (!mf_vec_reserve(&ret->list, count))
		return false;
	ret->list.count = count;
	for (const struct mf_visit *visit = end->from; visit; visit = visit->from)
		if (visit->node->thread.tid)
			ret->list.items[--count] = visit->node;
	start->is_explained = true;
	spread(start, explain);
	return true;
}

void mf_net_free(struct mf_wait_net *net)
{
	MF_EACH(node, &net->nodes.list) {
		mf_vec_free(&(*node)->inputs.list);
		mf_vec_free(&(*node)->dependents.list);
		free(*node);
	}
	mf_vec_free(&net->nodes.list);
}
