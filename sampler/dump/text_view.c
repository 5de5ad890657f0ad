#include "dump/headings.h"
#include "dump/stack_view.h"
#include "dump/views.h"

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

static bool have_same_values(const struct dump *dump, const struct mf_variable *const *a,
			     const struct mf_variable *const *b, size_t depth)
{
	return !(dump->options->wants & MF_WANT_LOCALS) || !a || !b || memcmp(a, b, depth * sizeof(void *)) == 0;
}

static bool look_alike(const struct dump *dump, const struct mf_thread *a, const struct mf_thread *b)
{
	return a->depth == b->depth && a->state == b->state && a->gil == b->gil && a->signal == b->signal &&
	       a->uninterruptible == b->uninterruptible &&
	       (!a->depth || memcmp(a->sites, b->sites, a->depth * sizeof *a->sites) == 0) &&
	       strcmp(a->syscall ? a->syscall : "", b->syscall ? b->syscall : "") == 0 &&
	       wait_alike(a->wait, b->wait) && have_same_values(dump, a->locals, b->locals, a->depth);
}

static void add_thread(struct sections *sections, const struct dump *dump, size_t index, bool is_stuck)
{
	const struct mf_thread *const *threads = dump->sample->threads;
	for (size_t i = 0; !dump->options->no_group && !is_stuck && i < sections->list.count; i++) {
		struct group *group = &sections->list.items[i].group;
		if (!sections->list.items[i].is_stuck &&
		    look_alike(dump, threads[group->members.items[0]], threads[index])) {
			list_push(&group->members, index);
			return;
		}
	}
	struct section section = { .stack = stack_of(dump, threads[index]), .is_stuck = is_stuck };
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
	for (size_t i = 0; i < sample->thread_count; i++)
		if (!dump_is_stuck(dump, sample->threads[i]))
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
	if (dump->options->wants & dump->wants & MF_WANT_TASKS)
		view_tasks(stream, dump);
}
