// task_view.c: suspended tasks as text. Identical tasks are shown once, the largest group first.
#include "common/colours.h"
#include "common/text.h"
#include "dump/headings.h"
#include "dump/paths.h"
#include "dump/stack_view.h"
#include "dump/views.h"

#define MAX_RELATION_LINES 5 // of one kind, for one group of tasks

enum relation { AWAITS, AWAITED_BY, IN_GROUP_OF };

typedef LIST(struct mf_task_link) link_list;

static int compare_frames(const struct mf_task_stack *a, const struct mf_task_stack *b)
{
	int order = strcmp(a->kind, b->kind);
	order = order ? order : COMPARE(a->depth, b->depth);
	return order || !a->depth ? order : memcmp(a->sites, b->sites, a->depth * sizeof *a->sites);
}

static int compare_stacks(const struct mf_task_stack *a, const struct mf_task_stack *b)
{
	int order = compare_frames(a, b);
	return order || !a->depth || !a->locals ? order : memcmp(a->locals, b->locals, a->depth * sizeof(void *));
}

static int compare_indices(const void *left, const void *right, void *tasks)
{
	size_t a = *(const size_t *)left;
	size_t b = *(const size_t *)right;
	int order =
		compare_stacks(((const struct mf_task_stack **)tasks)[a], ((const struct mf_task_stack **)tasks)[b]);
	return order ? order : COMPARE(a, b);
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left;
	const struct group *b = right;
	int order = COMPARE(b->members.count, a->members.count);
	return order ? order : COMPARE(a->members.items[0], b->members.items[0]);
}

// By what the frames say, since a saved dump numbers its sites anew.
static int compare_sites(const struct dump *dump, mf_site left, mf_site right)
{
	const struct mf_frame *a = dump_frame(dump, left);
	const struct mf_frame *b = dump_frame(dump, right);
	int order = text_compare(a->file, b->file);
	order = order ? order : COMPARE(a->line, b->line);
	order = order ? order : text_compare(a->function, b->function);
	return order ? order : COMPARE(left, right);
}

// Links that are alike share a line.
static int compare_likeness(const struct dump *dump, const struct mf_task_link *a, const struct mf_task_link *b)
{
	int order = strcmp(a->through, b->through);
	order = order ? order : strcmp(a->task->kind, b->task->kind);
	order = order ? order : COMPARE(a->task->depth, b->task->depth);
	for (size_t i = 0; !order && i < a->task->depth; i++)
		if (a->task->sites[i] != b->task->sites[i])
			order = compare_sites(dump, a->task->sites[i], b->task->sites[i]);
	return order;
}

static int compare_links(const void *left, const void *right, void *dump)
{
	const struct mf_task_link *a = left;
	const struct mf_task_link *b = right;
	int order = compare_likeness(dump, a, b);
	return order ? order : COMPARE(a->task->address, b->task->address);
}

static void add_links(link_list *links, const struct mf_task_stack *task, enum relation relation)
{
	for (size_t i = 0; relation == AWAITS && i < task->awaited_count; i++)
		list_push(links, *task->awaited[i]);
	for (size_t i = 0; relation == AWAITED_BY && i < task->awaiter_count; i++)
		list_push(links, *task->awaiters[i]);
	if (relation == IN_GROUP_OF && task->group_owner)
		list_push(links, ((struct mf_task_link){ task->group_owner, "await" }));
}

// Names are often no more than numbers, so a task is also known by the frame of its own coroutine.
static void print_outermost_frame(FILE *stream, struct dump *dump, const struct mf_task_stack *task)
{
	if (task->is_running)
		fputs(", running", stream);
	if (!task->depth)
		return;
	struct mf_frame frame = label_readable(dump_frame(dump, task->sites[task->depth - 1]));
	if (frame.kind != MF_FRAME_PYTHON || !frame.function || !frame.file)
		return;
	fputs(" in ", stream);
	text_print(stream, frame.function);
	fputs(" (", stream);
	text_print(stream, dump->options->full_paths ? frame.file : path_shorten(frame.file, dump->directory));
	fprintf(stream, ":%d)", frame.line);
}

// The links are alike and sorted.
static void print_links(FILE *stream, struct dump *dump, const struct mf_task_link *links, size_t count)
{
	char **names = alloc_zeroed(count, sizeof *names);
	struct group distinct = { 0 };
	for (size_t i = 0; i < count; i++) {
		names[i] = (char *)links[i].task->name;
		if (!i || links[i].task != links[i - 1].task)
			list_push(&distinct.members, i);
	}
	if (distinct.members.count == 1)
		fputs("task", stream);
	else
		fprintf(stream, "%zu tasks", distinct.members.count);
	heading_print_name(stream, names, &distinct);
	print_outermost_frame(stream, dump, links->task);
	if (strcmp(links->through, "await") != 0) {
		fputs(", through ", stream);
		text_print(stream, links->through);
	}
	list_free(&distinct.members);
	free(names);
}

static void print_relation(FILE *stream, struct dump *dump, const struct group *group, enum relation relation)
{
	static const char *const words[] = {
		[AWAITS] = "awaiting", [AWAITED_BY] = "awaited by", [IN_GROUP_OF] = "in a TaskGroup of"
	};
	link_list links = { 0 };
	EACH(member, &group->members)
		add_links(&links, dump->sample->tasks[*member], relation);
	if (links.count)
		qsort_r(links.items, links.count, sizeof *links.items, compare_links, dump);
	for (size_t first = 0, end, lines = 0; first < links.count; first = end) {
		fprintf(stream, "  %s ", words[relation]);
		if (++lines > MAX_RELATION_LINES && !dump->options->no_group) {
			fputs("more tasks; --no-group lists them\n", stream);
			break;
		}
		end = first + 1;
		while (end < links.count && !compare_likeness(dump, &links.items[first], &links.items[end]))
			end++;
		print_links(stream, dump, links.items + first, end - first);
		fputc('\n', stream);
	}
	list_free(&links);
}

static void print_group(FILE *stream, struct dump *dump, char *const *names, const struct group *group)
{
	const struct mf_task_stack *task = dump->sample->tasks[group->members.items[0]];
	bool is_greenlet = strcmp(task->kind, "greenlet") == 0;
	fputc('\n', stream);
	colour_start(stream, dump->options->coloured, COLOUR_BOLD);
	if (group->members.count == 1)
		fputs(is_greenlet ? "Greenlet" : "Task", stream);
	else
		fprintf(stream, "%zu %s", group->members.count, is_greenlet ? "greenlets" : "tasks");
	heading_print_name(stream, names, group);
	colour_end(stream, dump->options->coloured);
	fputc('\n', stream);
	print_relation(stream, dump, group, AWAITS);
	struct stack stack = stack_of_task(dump, task);
	struct stack_style style = stack_style_for(dump);
	stack_widen(&style, &stack);
	stack_print(stream, dump, &stack, &style);
	stack_free(&stack);
	print_relation(stream, dump, group, AWAITED_BY);
	print_relation(stream, dump, group, IN_GROUP_OF);
}

void view_tasks(FILE *stream, struct dump *dump)
{
	const struct mf_task_stack *const *tasks = dump->sample->tasks;
	size_t count = dump->sample->task_count;
	size_t *order = alloc_zeroed(count, sizeof *order);
	char **names = alloc_zeroed(count, sizeof *names);
	for (size_t i = 0; i < count; i++) {
		order[i] = i;
		names[i] = (char *)tasks[i]->name;
	}
	qsort_r(order, count, sizeof *order, compare_indices, (void *)tasks);
	LIST(struct group) groups = { 0 }; // each group's members are a part of `order`
	for (size_t first = 0, end; first < count; first = end) {
		end = first + 1;
		while (!dump->options->no_group && end < count &&
		       !compare_stacks(tasks[order[first]], tasks[order[end]]))
			end++;
		list_push(&groups, ((struct group){ { order + first, end - first, 0 } }));
	}
	list_sort(&groups, compare_groups);
	EACH(group, &groups)
		print_group(stream, dump, names, group);
	if (!count)
		fputs("\nNo suspended tasks or greenlets were found.\n", stream);
	list_free(&groups);
	free(names);
	free(order);
}
