#include "diagnose/task_looks.h"

#define TRIES_TO_PROVE 4
#define MAX_PROOFS_IN_A_LOOK 2000
#define MAX_REVISITS 8
// A program that keeps making code must not make us grow with it.
#define MAX_PROVEN_CHAINS 50000
// A class can be freed, and another take its address.
#define TYPES_LIFETIME (2 * MF_SECOND)
// A page that the forecast lacks is read late, which tears chains. So unused pages stay in it longer than in a
// thread's.
#define LOOKS_FOR_A_PAGE_TO_AGE 8

static const char too_long[] = "the chain of tasks that await each other is too long";
static const char *const markers[MF_TASK_STATES] = {
	[MF_TASK_READY] = "<waiting for the event loop>",
	[MF_TASK_RUNNING] = "<the awaited task is running>",
};

struct mf_proven_chain {
	size_t counts[MF_TASK_STATES]; // in this look, by the state of the innermost task
	bool is_met;
	const char *gap;
	size_t depth;
	mf_site sites[];
};

// Puts the path's sites into `chain`, and gives the reason for its innermost gap, or NULL.
static const char *spell_out(struct mf_task_looks *looks, const struct mf_task_graph *graph,
			     const struct mf_task_path *path)
{
	const char *gap = NULL;
	looks->chain.count = 0;
	for (size_t i = 0; i < path->length; i++) {
		const struct mf_task_node *node = path->nodes[i];
		for (size_t k = 0; k < node->depth; k++)
			(void)mf_vec_push(&looks->chain, graph->sites.items[node->first_site + k]);
		gap = gap ? gap : node->gap;
	}
	const struct mf_site_record *cut = path->is_cut ? mf_sites_gap(&graph->program->sites, too_long) : NULL;
	return cut && mf_vec_push(&looks->chain, cut->id) && !gap ? too_long : gap;
}

// NULL if the chain at hand is not proven. `key` is then where it belongs.
static struct mf_proven_chain *find_proven(const struct mf_task_looks *looks, uint64_t *key)
{
	size_t size = looks->chain.count * sizeof(mf_site);
	struct mf_proven_chain *proven;
	for (*key = mf_hash_bytes(looks->chain.items, size); (proven = mf_map_get(&looks->proven, *key)); ++*key)
		if (proven->depth == looks->chain.count && memcmp(proven->sites, looks->chain.items, size) == 0)
			break;
	return proven;
}

static struct mf_proven_chain *add_proven(struct mf_task_looks *looks, uint64_t key, const char *gap)
{
	size_t size = looks->chain.count * sizeof(mf_site);
	struct mf_proven_chain *proven = mf_calloc(1, sizeof *proven + size);
	if (!proven || !mf_map_put(&looks->proven, key, proven)) {
		free(proven);
		return NULL;
	}
	proven->gap = gap;
	proven->depth = looks->chain.count;
	memcpy(proven->sites, looks->chain.items, size);
	return proven;
}

// False if the path's chain is not proven, and `is_true` does not prove it.
static bool count_path(struct mf_task_looks *looks, const struct mf_task_graph *graph, const struct mf_task_path *path,
		       bool is_true)
{
	const char *gap = spell_out(looks, graph, path);
	if (!looks->chain.count) // a running task that no other awaits is only on its thread's stack
		return true;
	uint64_t key;
	struct mf_proven_chain *proven = find_proven(looks, &key);
	if (!proven && is_true)
		proven = add_proven(looks, key, gap);
	if (looks->is_revisiting)
		return proven != NULL;
	if (!proven || (!proven->is_met && !mf_vec_push(&looks->met, proven)))
		return false;
	proven->is_met = true;
	proven->counts[path->nodes[0]->state]++;
	return true;
}

static bool has_task(const struct mf_task_graph *graph, uint64_t address)
{
	MF_EACH(node, &graph->nodes)
		if (node->address == address)
			return true;
	return false;
}

// Of the awaiters from `first_edge` on: `wanted` if that is among them, or else the first. 0 if there is none.
static uint64_t choose_awaiter(const struct mf_task_graph *graph, size_t first_edge, uint64_t wanted)
{
	uint64_t chosen = 0;
	for (size_t i = first_edge; i < graph->edges.count; i++) {
		uint64_t awaiter = graph->edges.items[i].awaiter;
		if (awaiter == wanted || (!chosen && !has_task(graph, awaiter)))
			chosen = awaiter;
	}
	return chosen;
}

// Reads task `first` of the old path as it is now, and the tasks that wait for it now.
static bool read_path(struct mf_task_looks *looks, const struct mf_task_path *old, size_t first,
		      struct mf_task_path *ret)
{
	struct mf_task_graph *graph = &looks->one;
	uint64_t address = old->nodes[first]->address;
	size_t length = 0;
	graph->python = old->nodes[first]->python;
	while (address && length < MF_MAX_PATH_LENGTH) {
		size_t first_edge = graph->edges.count;
		graph->python->ops->inspect->read_task(graph->python, &graph->inspection, address);
		if (graph->nodes.count == length || (length && graph->nodes.items[length].state == MF_TASK_RUNNING))
			return false;
		length++;
		address = choose_awaiter(graph, first_edge,
					 first + length < old->length ? old->nodes[first + length]->address : 0);
	}
	ret->length = length;
	ret->is_cut = address != 0;
	for (size_t i = 0; i < length; i++)
		ret->nodes[i] = &graph->nodes.items[i];
	return length > 0;
}

// False if the task has ended, or kept moving.
static bool count_afresh(struct mf_task_looks *looks, const struct mf_task_path *old, size_t first)
{
	struct mf_task_graph *graph = &looks->one;
	struct mf_task_path path;
	graph->forecast.pages.count = 0;
	for (int try = 0; try < TRIES_TO_PROVE && looks->proofs_left; try++) {
		looks->proofs_left--;
		mf_task_graph_start(graph, looks->all.program);
		mf_recheck_begin(&looks->recheck, &graph->memory);
		bool is_read = read_path(looks, old, first, &path);
		bool is_true = mf_recheck_end(&looks->recheck, &graph->memory);
		if (is_read && count_path(looks, graph, &path, is_true))
			return true;
		if (is_true)
			return false;
		mf_snapshot_update_forecast(&graph->memory, &graph->forecast);
	}
	return false;
}

// A task that cannot be read leaves its place to the task that awaited it, so that the outer task loses no time. Only
// one of the tasks that an awaiter has may do so.
static void visit_path(const struct mf_task_path *path, void *arg)
{
	struct mf_task_looks *looks = arg;
	if (count_path(looks, &looks->all, path, false))
		return;
	if (looks->revisits.count < MAX_REVISITS)
		(void)mf_vec_push(&looks->revisits, *path->nodes[0]);
	bool is_counted = count_afresh(looks, path, 0);
	for (size_t i = 1; !is_counted && i < path->length && path->nodes[i]->child == path->nodes[i - 1]; i++)
		is_counted = count_afresh(looks, path, i);
	looks->result.dropped += !is_counted;
}

// A brief await is always over by the time that the look comes to prove it. So tasks whose chains were not proven are
// read again at the next look's unrelated moment, only to prove what they are in then.
static void revisit(struct mf_task_looks *looks)
{
	struct mf_task_path path = { .length = 1 };
	looks->is_revisiting = true;
	MF_EACH(node, &looks->revisits) {
		path.nodes[0] = node;
		count_afresh(looks, &path, 0);
	}
	looks->is_revisiting = false;
	looks->revisits.count = 0;
}

// The chain's `sites` are set later, once their array has stopped moving.
static void add_result(struct mf_task_looks *looks, const struct mf_proven_chain *proven, enum mf_task_state state)
{
	struct mf_program *program = looks->all.program;
	const struct mf_site_record *marker = markers[state] && program->flags & MF_READABLE_NAMES ?
						      mf_sites_marker(&program->sites, markers[state]) :
						      NULL;
	struct mf_await_chain chain = { .depth = proven->depth + (marker != NULL),
					.count = proven->counts[state],
					.gap_reason = proven->gap };
	if (!mf_vec_reserve(&looks->sites, looks->sites.count + chain.depth) || !mf_vec_push(&looks->chains, chain))
		return;
	if (marker)
		looks->sites.items[looks->sites.count++] = marker->id;
	memcpy(looks->sites.items + looks->sites.count, proven->sites, proven->depth * sizeof(mf_site));
	looks->sites.count += proven->depth;
}

static void gather_results(struct mf_task_looks *looks)
{
	looks->chains.count = looks->pointers.count = looks->sites.count = 0;
	MF_EACH(proven, &looks->met) {
		for (enum mf_task_state state = 0; state < MF_TASK_STATES; state++) {
			if ((*proven)->counts[state])
				add_result(looks, *proven, state);
			(*proven)->counts[state] = 0;
		}
		(*proven)->is_met = false;
	}
	looks->met.count = 0;
	const mf_site *sites = looks->sites.items;
	MF_EACH(chain, &looks->chains) {
		chain->sites = sites;
		sites += chain->depth;
		(void)mf_vec_push(&looks->pointers, chain);
	}
	looks->result.chains = looks->pointers.items;
	looks->result.chain_count = looks->pointers.count;
}

static void forget_what_is_old(struct mf_task_looks *looks)
{
	if (looks->proven.count > MAX_PROVEN_CHAINS)
		mf_map_clear(&looks->proven, free);
	if (mf_now() < looks->types_expire)
		return;
	looks->types_expire = mf_now() + TYPES_LIFETIME;
	mf_map_clear(&looks->all.inspection.types, free);
	mf_map_clear(&looks->one.inspection.types, free);
}

static void read_all(struct mf_task_looks *looks, struct mf_program *program)
{
	struct mf_task_graph *graph = &looks->all;
	// The search's pages are seldom needed again, so they stay out of the look's forecast.
	looks->one.forecast.pages.count = 0;
	mf_task_graph_start(&looks->one, program);
	MF_EACH_PYTHON(python, &program->runtimes)
		if ((*python)->ops->inspect)
			(*python)->ops->inspect->follow_tasks(*python, &looks->one.inspection);

	looks->proofs_left = MAX_PROOFS_IN_A_LOOK;
	revisit(looks);
	mf_task_graph_start(graph, program);
	MF_EACH_PYTHON(python, &program->runtimes) {
		graph->python = *python;
		if ((*python)->ops->inspect)
			(*python)->ops->inspect->list_tasks(*python, &graph->inspection);
	}
	mf_task_graph_each_path(graph, visit_path, looks);
	mf_snapshot_update_forecast(&graph->memory, &graph->forecast);
	if (++looks->count % LOOKS_FOR_A_PAGE_TO_AGE)
		MF_EACH(page, &graph->forecast.pages)
			page->idle -= page->idle > 0;
}

void mf_look_at_tasks(struct mf_task_looks *looks, struct mf_program *program)
{
	looks->result = (struct mf_task_look){ 0 };
	MF_EACH(runtime, &program->runtimes)
		if (!(*runtime)->ops->inspect)
			mf_notice(program->notices, "tasks cannot be read from %s", (*runtime)->info.title);
	if (!mf_runtimes_can_be_inspected(&program->runtimes))
		return;
	if (looks->generation != program->runtimes.generation)
		looks->revisits.count = 0;
	looks->generation = program->runtimes.generation;
	forget_what_is_old(looks);
	read_all(looks, program);
	gather_results(looks);
}

void mf_task_looks_free(struct mf_task_looks *looks)
{
	mf_task_graph_free(&looks->all);
	mf_task_graph_free(&looks->one);
	mf_recheck_free(&looks->recheck);
	mf_vec_free(&looks->chain);
	mf_map_free(&looks->proven, free);
	mf_vec_free(&looks->met);
	mf_vec_free(&looks->revisits);
	mf_vec_free(&looks->chains);
	mf_vec_free(&looks->pointers);
	mf_vec_free(&looks->sites);
}
