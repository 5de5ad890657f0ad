#include "runtime/flow.h"

#include "base/util.h"

enum { MAX_SUCCESSORS = 3 };
// Each costs a search of the whole graph.
#define MAX_LOOP_CANDIDATES 256

uint32_t mf_flow_find(const struct mf_flow *flow, int64_t unit)
{
	if (unit < 0 || unit >= flow->units || !flow->list.count)
		return MF_NOWHERE;
	size_t low = 0;
	for (size_t high = flow->list.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		*(flow->list.items[middle].unit <= unit ? &low : &high) = middle;
	}
	return (uint32_t)low;
}

bool mf_flow_arrives(const struct mf_flow *flow, uint32_t from, uint32_t to)
{
	const struct mf_flow_instruction *next = &flow->list.items[to];
	return next->line && !next->is_quiet &&
	       (!flow->needs_start_of_line || !to || next->is_handler || next[-1].line != next->line ||
		(from != MF_NOWHERE && to <= from));
}

bool mf_flow_executes_at(const struct mf_flow *flow, uint32_t from, int64_t unit)
{
	uint32_t to = mf_flow_find(flow, unit);
	if (to == MF_NOWHERE || flow->list.items[to].unit != unit)
		return false;
	if (from == MF_NOWHERE)
		return true;
	const struct mf_flow_instruction *last = &flow->list.items[from];
	// A generator that ends has its consumer go on after the instruction at which it leaves the position.
	if (last->effect == MF_ITERATES && to + 1 == last->target && to != from + 1)
		return false;
	if (last->effect == MF_RERAISES)
		return flow->has_handlers_in_table ? to == last->handler : flow->list.items[to].is_handler;
	return last->effect != MF_DELEGATES || to + 1 != from;
}

bool mf_flow_ran_between(const struct mf_flow *flow, uint32_t from, uint32_t to)
{
	return from != MF_NOWHERE && to == from + 2 && flow->list.items[from].effect == MF_GOES_ON &&
	       flow->list.items[from + 1].effect == MF_GOES_ON && flow->list.items[from].handler != to;
}

bool mf_flow_may_leave(const struct mf_flow *flow, uint32_t at)
{
	enum mf_effect effect = at == MF_NOWHERE ? MF_GOES_ON : flow->list.items[at].effect;
	return effect == MF_RETURNS || effect == MF_RERAISES || effect == MF_MAY_RERAISE;
}

int mf_flow_first_line(const struct mf_flow *flow)
{
	for (size_t i = 0; i < flow->list.count; i++)
		if (mf_flow_arrives(flow, MF_NOWHERE, (uint32_t)i))
			return flow->list.items[i].line;
	return 0;
}

int mf_flow_line_from(const struct mf_flow *flow, int line)
{
	int lowest = 0;
	MF_EACH(instruction, &flow->list)
		if (!instruction->is_quiet && instruction->line >= line && (!lowest || instruction->line < lowest))
			lowest = instruction->line;
	return lowest;
}

// Unused places of `ret` get MF_NOWHERE. The handler comes last.
static void list_successors(const struct mf_flow *flow, uint32_t at, uint32_t ret[MAX_SUCCESSORS])
{
	const struct mf_flow_instruction *instruction = &flow->list.items[at];
	enum mf_effect effect = instruction->effect;
	bool ends = effect == MF_JUMPS || effect == MF_RETURNS || effect == MF_RAISES || effect == MF_RERAISES;
	ret[0] = ends || at + 1 == flow->list.count ? MF_NOWHERE : at + 1;
	ret[1] = instruction->target;
	ret[2] = instruction->handler;
}

static bool is_marked(const struct mf_marked *marked, uint32_t at)
{
	for (size_t i = 0; i < MF_MIN(marked->count, MF_MAX_MARKED); i++)
		if (marked->items[i] == at)
			return true;
	return false;
}

static void mark(struct mf_marked *marked, uint32_t at)
{
	if (!is_marked(marked, at) && marked->count++ < MF_MAX_MARKED)
		marked->items[marked->count - 1] = at;
}

struct search {
	const struct mf_flow *flow;
	int line;
	// Called for each edge that the search meets. True if the search is to go along it.
	bool (*follows)(struct search *search, uint32_t from, uint32_t to);
	bool skips_handlers;
	uint32_t start;
	struct mf_marked marked;
	bool has_come_back;
};

static void search_from(struct search *search, uint32_t start)
{
	size_t count = search->flow->list.count;
	bool *is_seen = mf_calloc(count, sizeof *is_seen);
	uint32_t *waiting = mf_calloc(count, sizeof *waiting);
	size_t waiting_count = 0;
	search->start = start;
	if (is_seen && waiting) {
		is_seen[start] = true;
		waiting[waiting_count++] = start;
	}
	while (waiting_count) {
		uint32_t from = waiting[--waiting_count];
		uint32_t successors[MAX_SUCCESSORS];
		list_successors(search->flow, from, successors);
		for (int i = 0; i < MAX_SUCCESSORS - search->skips_handlers; i++) {
			uint32_t to = successors[i];
			if (to != MF_NOWHERE && search->follows(search, from, to) && !is_seen[to]) {
				is_seen[to] = true;
				waiting[waiting_count++] = to;
			}
		}
	}
	free(is_seen);
	free(waiting);
}

static bool arrives_at_line(const struct search *search, uint32_t from, uint32_t to)
{
	return search->flow->list.items[to].line == search->line && mf_flow_arrives(search->flow, from, to);
}

static bool is_before_line(struct search *search, uint32_t from, uint32_t to)
{
	if (!arrives_at_line(search, from, to))
		return true;
	mark(&search->marked, to);
	return false;
}

static bool comes_from_elsewhere(const struct search *search, uint32_t from, uint32_t to)
{
	return search->flow->list.items[from].line != search->line && arrives_at_line(search, from, to);
}

static bool avoids_entries(struct search *search, uint32_t from, uint32_t to)
{
	search->has_come_back |= to == search->start && comes_from_elsewhere(search, from, to);
	return !is_marked(&search->marked, to);
}

// Adds the instructions to which a loop can come back without passing an entry that is marked already.
static void mark_loops(struct search *search)
{
	const struct mf_flow *flow = search->flow;
	bool *is_candidate = mf_calloc(flow->list.count, sizeof *is_candidate);
	if (!is_candidate)
		return;
	for (uint32_t from = 0; from < flow->list.count; from++) {
		uint32_t successors[MAX_SUCCESSORS];
		list_successors(flow, from, successors);
		MF_EACH_IN(to, successors)
			if (*to != MF_NOWHERE && comes_from_elsewhere(search, from, *to))
				is_candidate[*to] = true;
	}
	search->follows = avoids_entries;
	for (uint32_t at = 0, tried = 0; at < flow->list.count && tried < MAX_LOOP_CANDIDATES; at++) {
		if (!is_candidate[at] || is_marked(&search->marked, at))
			continue;
		tried++;
		search->has_come_back = false;
		search_from(search, at);
		if (search->has_come_back)
			mark(&search->marked, at);
	}
	free(is_candidate);
}

static int compare_indexes(const void *a, const void *b)
{
	return MF_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

struct mf_marked mf_flow_entries(const struct mf_flow *flow, int line)
{
	struct search search = { flow, line, .follows = is_before_line };
	if (!flow->list.count)
		return search.marked;
	if (is_before_line(&search, MF_NOWHERE, 0))
		search_from(&search, 0);
	mark_loops(&search);
	qsort(search.marked.items, MF_MIN(search.marked.count, MF_MAX_MARKED), sizeof(uint32_t), compare_indexes);
	return search.marked;
}

static bool stays_on_line(struct search *search, uint32_t from, uint32_t to)
{
	const struct mf_flow_instruction *next = &search->flow->list.items[to];
	bool suspends = next->effect == MF_YIELDS || next->effect == MF_DELEGATES;
	if (!suspends && !mf_flow_may_leave(search->flow, to) &&
	    (next->line == search->line || !mf_flow_arrives(search->flow, from, to)))
		return true;
	mark(&search->marked, to);
	return false;
}

struct mf_marked mf_flow_exits(const struct mf_flow *flow, uint32_t at)
{
	struct search search = { flow, flow->list.items[at].line, stays_on_line, .skips_handlers = true };
	search_from(&search, at);
	return search.marked;
}
