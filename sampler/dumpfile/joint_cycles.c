#include "dumpfile/joint_cycles.h"

#include "common/text.h"

static bool spans_processes(const struct mf_probable_deadlock *cycle)
{
	for (size_t i = 1; i < cycle->count; i++)
		if (cycle->members[i]->pid != cycle->members[0]->pid)
			return true;
	return false;
}

// The casts in this file are sound, since all of a saved dump's memory is ours.
static void move_out(struct dump *dump, struct joint_cycles *found)
{
	struct mf_sample *sample = (struct mf_sample *)dump->sample;
	const struct mf_probable_deadlock **cycles = (const struct mf_probable_deadlock **)sample->probable_deadlocks;
	size_t kept = 0;
	for (size_t i = 0; i < sample->probable_deadlock_count; i++) {
		if (spans_processes(cycles[i]))
			list_push(&found->list, ((struct joint_cycle){ cycles[i], dump }));
		else
			cycles[kept++] = cycles[i];
	}
	sample->probable_deadlock_count = kept;
}

static int compare_members(const struct joint_cycle *a, const struct joint_cycle *b)
{
	int order = text_compare(a->dump->identity.host, b->dump->identity.host);
	order = order ? order : COMPARE(a->cycle->count, b->cycle->count);
	for (size_t i = 0; !order && i < a->cycle->count; i++) {
		order = COMPARE(a->cycle->members[i]->pid, b->cycle->members[i]->pid);
		order = order ? order : COMPARE(a->cycle->members[i]->tid, b->cycle->members[i]->tid);
	}
	return order;
}

static int by_members(const void *left, const void *right)
{
	const struct joint_cycle *a = left;
	const struct joint_cycle *b = right;
	int order = compare_members(a, b);
	return order ? order : COMPARE(a->dump, b->dump);
}

static int by_dump(const void *left, const void *right)
{
	const struct joint_cycle *a = left;
	const struct joint_cycle *b = right;
	return a->dump != b->dump ? COMPARE(a->dump, b->dump) : compare_members(a, b);
}

static void add_words(const struct joint_cycle *first, const struct joint_cycle *copy)
{
	for (size_t i = 0; i < copy->cycle->count; i++)
		if (copy->cycle->members[i]->pid == copy->dump->identity.pid)
			((struct mf_cycle_member *)first->cycle->members[i])->text = copy->cycle->members[i]->text;
}

struct joint_cycles joint_cycles_take(struct dump *dumps, size_t count)
{
	struct joint_cycles found = { 0 };
	for (size_t i = 0; i < count; i++)
		move_out(&dumps[i], &found);
	list_sort(&found.list, by_members);
	size_t kept = 0;
	EACH(copy, &found.list) {
		if (kept && compare_members(&found.list.items[kept - 1], copy) == 0)
			add_words(&found.list.items[kept - 1], copy);
		else
			found.list.items[kept++] = *copy;
	}
	found.list.count = kept;
	list_sort(&found.list, by_dump);
	return found;
}
