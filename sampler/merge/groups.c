#include "merge/groups.h"

#include "common/text.h"
#include "merge/loops.h"

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

static void give_key(struct member *member)
{
	EACH(thread, &member->threads)
		if (thread->tells_apart)
			list_push(&member->key, loops_place(thread->place)->number);
	size_t *key = member->key.items;
	qsort(key + 1, member->key.count - 1, sizeof *key, compare_numbers);
	size_t kept = 1;
	for (size_t i = 1; i < member->key.count; i++)
		if (kept == 1 || key[i] != key[kept - 1])
			key[kept++] = key[i];
	member->key.count = kept;
}

int groups_compare_keys(const struct member *a, const struct member *b)
{
	int order = COMPARE(a->key.count, b->key.count);
	for (size_t i = 0; !order && i < a->key.count; i++)
		order = COMPARE(a->key.items[i], b->key.items[i]);
	return order;
}

const struct member_thread *groups_find_own_thread(const struct member *member, const struct member *other)
{
	if (member->key.items[0] != other->key.items[0])
		return member->threads.items;
	EACH(thread, &member->threads)
		if (thread->tells_apart && thread != member->threads.items &&
		    !bsearch(&loops_place(thread->place)->number, other->key.items + 1, other->key.count - 1,
			     sizeof(size_t), compare_numbers))
			return thread;
	return NULL;
}

static int compare_sections(const struct member *a, const struct member *b)
{
	int order = COMPARE(a->rank == DUMP_NO_RANK, b->rank == DUMP_NO_RANK);
	return order ? order : COMPARE(b->world_size, a->world_size);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = *(const struct member *const *)left;
	const struct member *b = *(const struct member *const *)right;
	int order = compare_sections(a, b);
	order = order ? order : COMPARE(a->rank, b->rank);
	order = order ? order : text_compare(a->host, b->host);
	order = order ? order : COMPARE(a->pid, b->pid);
	return order ? order : COMPARE(a->number, b->number);
}

static int compare_by_key(const void *left, const void *right)
{
	int order = groups_compare_keys(*(const struct member *const *)left, *(const struct member *const *)right);
	return order ? order : compare_members(left, right);
}

static size_t shared_depth(const struct member_thread *a, const struct member_thread *b)
{
	return step_shared(loops_place(a->place)->step, loops_place(b->place)->step)->depth;
}

static void compare_with(struct merged_group *group, const struct member *other)
{
	const struct member *first = group->members.items[0];
	const struct member_thread *own = other ? groups_find_own_thread(first, other) : NULL;
	group->other = other;
	group->lead = own ? own : first->threads.items;
	EACH(thread, &first->threads)
		if (thread->is_deadlocked && !group->lead->is_deadlocked)
			group->lead = thread;
	group->counterpart = other ? other->threads.items : NULL;
	if (!other || group->lead == first->threads.items)
		return;
	EACH(thread, &other->threads)
		if (shared_depth(group->lead, thread) > shared_depth(group->lead, group->counterpart))
			group->counterpart = thread;
}

static bool runs(const struct member_thread *thread)
{
	const struct place *place = loops_place(thread->place);
	return place->is_restless && !place->sleepers;
}

static enum oddity oddity_of(const struct merged_group *group)
{
	const struct member *first = group->members.items[0];
	const struct member *other = group->other;
	if (!other)
		return ODD_NOT_AT_ALL;
	if (group->lead->is_deadlocked)
		return ODD_DEADLOCKED;
	if (!group->lead->place->is_normal)
		return ODD_HALTED;
	if (other->parent == first)
		return ODD_PARENT;
	if (!groups_find_own_thread(first, other) || (group->lead->listens && group->counterpart->listens))
		return ODD_IDLE;
	if (runs(group->lead) && runs(group->counterpart))
		return ODD_BY_CHANCE;
	return group->lead == first->threads.items ? ODD_MAIN_THREAD : ODD_OTHER_THREAD;
}

static int compare_groups(const void *left, const void *right)
{
	const struct merged_group *a = left;
	const struct merged_group *b = right;
	int order = COMPARE(a->members.count, b->members.count);
	order = order ? order : COMPARE(a->oddity, b->oddity);
	return order ? order : compare_members(a->members.items, b->members.items);
}

// Of two groups of one size, a stopped one is the odd one, and one that waits in MPI waits for the other.
static bool is_more_usual(const struct merged_group *a, const struct merged_group *b)
{
	if (a->members.count != b->members.count)
		return a->members.count > b->members.count;
	const struct member_thread *of_a = a->members.items[0]->threads.items;
	const struct member_thread *of_b = b->members.items[0]->threads.items;
	if (of_a->is_deadlocked != of_b->is_deadlocked)
		return of_b->is_deadlocked;
	if (of_a->place->is_normal != of_b->place->is_normal)
		return of_a->place->is_normal;
	return of_a->place->library && !of_b->place->library;
}

// Each group is compared with the largest, and that one with the rarest.
static void make_groups(struct section *section)
{
	member_list by_key = { 0 };
	EACH(member, &section->members)
		list_push(&by_key, *member);
	list_sort(&by_key, compare_by_key);
	EACH(member, &by_key) {
		if (member == by_key.items || groups_compare_keys(member[-1], *member))
			list_push(&section->groups, (struct merged_group){ 0 });
		list_push(&section->groups.items[section->groups.count - 1].members, *member);
	}
	list_free(&by_key);
	struct merged_group *largest = section->groups.items;
	EACH(group, &section->groups)
		largest = is_more_usual(group, largest) ? group : largest;
	EACH(group, &section->groups) {
		compare_with(group, group == largest ? NULL : largest->members.items[0]);
		group->oddity = oddity_of(group);
	}
	list_sort(&section->groups, compare_groups);
	if (section->groups.count > 1)
		compare_with(&section->groups.items[section->groups.count - 1],
			     section->groups.items->members.items[0]);
}

section_list groups_make(const member_list *processes)
{
	member_list grouped = { 0 };
	EACH(member, processes) {
		give_key(*member);
		if ((*member)->earlier)
			give_key((*member)->earlier);
		if (!(*member)->leader)
			list_push(&grouped, *member);
	}
	list_sort(&grouped, compare_members);
	section_list sections = { 0 };
	EACH(member, &grouped) {
		if (member == grouped.items || compare_sections(member[-1], *member))
			list_push(&sections, ((struct section){ .has_ranks = (*member)->rank != DUMP_NO_RANK,
								.world_size = (*member)->world_size }));
		list_push(&sections.items[sections.count - 1].members, *member);
	}
	list_free(&grouped);
	EACH(section, &sections)
		make_groups(section);
	return sections;
}

void groups_free(section_list *sections)
{
	EACH(section, sections) {
		EACH(group, &section->groups)
			list_free(&group->members);
		list_free(&section->groups);
		list_free(&section->members);
	}
	list_free(sections);
}
