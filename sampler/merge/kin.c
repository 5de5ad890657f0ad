#include "merge/kin.h"

#include "common/text.h"

// Saved dumps could make parents of each other.
#define MAX_GENERATIONS 32

static int compare_ids(const void *left, const void *right)
{
	const struct member *a = *(const struct member *const *)left;
	const struct member *b = *(const struct member *const *)right;
	int order = text_compare(a->host, b->host);
	return order ? order : COMPARE(a->pid, b->pid);
}

static int compare_processes(const struct member *a, const struct member *b)
{
	int order = compare_ids(&a, &b);
	order = order ? order : COMPARE(a->start_ticks, b->start_ticks);
	order = order ? order : COMPARE(a->rank, b->rank);
	return order ? order : text_compare(a->command, b->command);
}

static int compare_dumps(const void *left, const void *right)
{
	const struct member *a = *(const struct member *const *)left;
	const struct member *b = *(const struct member *const *)right;
	int order = compare_processes(a, b);
	order = order ? order : COMPARE(a->time, b->time);
	return order ? order : COMPARE(a->number, b->number);
}

static member_list keep_latest(const member_list *dumps)
{
	member_list sorted = { 0 };
	EACH(dump, dumps)
		list_push(&sorted, *dump);
	list_sort(&sorted, compare_dumps);
	member_list latest = { 0 };
	for (size_t first = 0, last = 0; first < sorted.count; first = ++last) {
		while (last + 1 < sorted.count && !compare_processes(sorted.items[first], sorted.items[last + 1]))
			last++;
		struct member *member = sorted.items[last];
		// The same time means the same dump, read twice.
		for (size_t i = first; i < last; i++)
			sorted.items[i]->is_outdated = member->time == 0 || member->time > sorted.items[i]->time;
		if (sorted.items[first]->is_outdated)
			member->earlier = sorted.items[first];
		list_push(&latest, member);
	}
	list_free(&sorted);
	return latest;
}

struct member *kin_find(const member_list *processes, const char *host, pid_t pid)
{
	const struct member *sought = &(struct member){ .host = host, .pid = pid };
	struct member **found = pid && processes->count ? bsearch(&sought, processes->items, processes->count,
								  LIST_ITEM_SIZE(processes), compare_ids) :
							  NULL;
	return found ? *found : NULL;
}

static bool has_parents_rank(const struct member *member)
{
	const struct member *parent = member->parent;
	return parent && member->rank != DUMP_NO_RANK && member->rank == parent->rank &&
	       member->world_size == parent->world_size;
}

static struct member *find_leader(struct member *member)
{
	struct member *leader = member;
	for (int generations = 0; has_parents_rank(leader); generations++) {
		if (generations == MAX_GENERATIONS)
			return NULL;
		leader = leader->parent;
	}
	return leader == member ? NULL : leader;
}

member_list kin_relate(const member_list *dumps)
{
	member_list processes = keep_latest(dumps);
	EACH(member, &processes) {
		(*member)->parent = kin_find(&processes, (*member)->host, (*member)->ppid);
		(*member)->needs_host = processes.items[0]->host != processes.items[processes.count - 1]->host;
	}
	member_list launchers = { 0 };
	EACH(member, &processes) {
		struct member *parent = (*member)->parent;
		// torchrun under srun has a rank of Slurm's, and gives its children others.
		if (parent && (*member)->rank != DUMP_NO_RANK &&
		    (parent->may_be_launcher || (!parent->runs_python && (*member)->runs_python)))
			list_push(&launchers, parent);
	}
	EACH(launcher, &launchers) {
		(*launcher)->rank = DUMP_NO_RANK;
		(*launcher)->world_size = 0;
	}
	list_free(&launchers);
	EACH(entry, &processes) {
		struct member *member = *entry;
		member->leader = find_leader(member);
		struct member *employer = member->rank == DUMP_NO_RANK ? member->parent : member->leader;
		if (employer && employer != member)
			list_push(&employer->workers, member);
	}
	return processes;
}
