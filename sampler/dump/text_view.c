#include "dump/headings.h"
#include "dump/service_threads.h"
#include "dump/stack_view.h"
#include "dump/views.h"

#include <string.h>

struct section {
	struct group group;
	struct stack stack;
	bool is_stuck; // such a thread has a section to itself
};

struct sections {
	LIST(struct section) list;
};

// Threads count as alike even if each waits for a connection, a file, a child or a lock of its own.
static bool wait_alike(const struct mf_wait *a, const struct mf_wait *b)
{
	if (!a || !b || a->kind != b->kind)
		return a == b;
	if (a->object && b->object)
		return strcmp(a->object, b->object) == 0 && a->tid == b->tid && a->has_timeout == b->has_timeout &&
		       a->owner_is_gone == b->owner_is_gone;
	return a->kind == MF_WAIT_IO || a->kind == MF_WAIT_CHILD || a->kind == MF_WAIT_OPEN ||
	       a->kind == MF_WAIT_FILE_LOCK || strcmp(a->text, b->text) == 0;
}

static bool do_alike(const struct mf_thread *a, const struct mf_thread *b)
{
	return a->state == b->state && a->gil == b->gil && a->signal == b->signal &&
	       a->uninterruptible == b->uninterruptible &&
	       strcmp(a->syscall ? a->syscall : "", b->syscall ? b->syscall : "") == 0 && wait_alike(a->wait, b->wait);
}

static bool have_same_sites_and_values(const struct dump *dump, const struct mf_thread *a, const struct mf_thread *b)
{
	return a->depth == b->depth && (!a->depth || memcmp(a->sites, b->sites, a->depth * sizeof *a->sites) == 0) &&
	       (!(dump->options->wants & MF_WANT_LOCALS) || !a->locals || !b->locals ||
		memcmp(a->locals, b->locals, a->depth * sizeof(void *)) == 0);
}

// Goes by the lines that are shown, or without a `stack` by the sites, which is quicker. Sites can differ where lines
// do not: once CPython has specialised a call, it goes through other folded frames.
static struct group *find_group(struct sections *sections, const struct dump *dump, const struct mf_thread *thread,
				const struct stack *stack)
{
	struct stack_style style = stack_style_for(dump);
	EACH(section, &sections->list) {
		const struct mf_thread *first = dump->sample->threads[section->group.members.items[0]];
		if (!section->is_stuck &&
		    (stack ? stack_looks_like(stack, &section->stack, &style) :
			     have_same_sites_and_values(dump, first, thread)) &&
		    do_alike(first, thread))
			return &section->group;
	}
	return NULL;
}

static void add_thread(struct sections *sections, const struct dump *dump, size_t index, bool is_stuck)
{
	const struct mf_thread *thread = dump->sample->threads[index];
	bool may_join = !dump->options->no_group && !is_stuck;
	struct group *group = may_join ? find_group(sections, dump, thread, NULL) : NULL;
	struct section section = { .is_stuck = is_stuck };
	if (!group)
		section.stack = stack_of(dump, thread);
	if (may_join && !group)
		group = find_group(sections, dump, thread, &section.stack);
	if (group) {
		list_push(&group->members, index);
		stack_free(&section.stack);
		return;
	}
	list_push(&section.group.members, index);
	list_push(&sections->list, section);
}

// A saved dump may list a thread in several cycles.
static void add_stuck_thread(struct sections *sections, const struct dump *dump, size_t index)
{
	EACH(section, &sections->list)
		if (section->group.members.items[0] == index)
			return;
	if (index < dump->sample->thread_count)
		add_thread(sections, dump, index, true);
}

void view_text(FILE *stream, struct dump *dump)
{
	const struct mf_sample *sample = dump->sample;
	struct sections sections = { 0 };
	for (size_t i = 0; i < sample->deadlock_count; i++)
		for (size_t member = 0; member < sample->deadlocks[i]->count; member++)
			add_stuck_thread(&sections, dump, dump_index_of(dump, sample->deadlocks[i]->threads[member]));
	for (size_t i = 0; i < sample->probable_deadlock_count; i++)
		for (size_t member = 0; member < sample->probable_deadlocks[i]->count; member++)
			add_stuck_thread(&sections, dump,
					 dump_index_of_member(dump, sample->probable_deadlocks[i]->members[member]));
	struct service_threads services = { 0 };
	for (size_t i = 0; i < sample->thread_count; i++)
		if (!dump_is_stuck(dump, sample->threads[i]) && !service_threads_take(&services, dump, i))
			add_thread(&sections, dump, i, false);

	struct stack_style style = stack_style_for(dump);
	EACH(section, &sections.list)
		stack_widen(&style, &section->stack);
	heading_print_process(stream, dump);
	EACH(section, &sections.list) {
		fputc('\n', stream);
		heading_print_threads(stream, dump, &section->group);
		stack_print(stream, dump, &section->stack, &style);
		stack_free(&section->stack);
		list_free(&section->group.members);
	}
	list_free(&sections.list);
	service_threads_print(stream, &services, dump);
	list_free(&services.group.members);
	if (dump->options->wants & dump->wants & MF_WANT_TASKS)
		view_tasks(stream, dump);
}
