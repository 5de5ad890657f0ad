// task_view.c: suspended tasks as text. Identical tasks are shown once, the largest group first.
#include "common/colours.h"
#include "dump/headings.h"
#include "dump/stack_view.h"
#include "dump/views.h"

static int compare_stacks(const struct mf_task_stack *a, const struct mf_task_stack *b)
{
	int order = strcmp(a->kind, b->kind);
	order = order ? order : COMPARE(a->depth, b->depth);
	if (order || !a->depth)
		return order;
	order = memcmp(a->sites, b->sites, a->depth * sizeof *a->sites);
	return order || !a->locals ? order : memcmp(a->locals, b->locals, a->depth * sizeof(void *));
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
	struct stack stack = stack_of_task(dump, task);
	struct stack_style style = stack_style_for(dump);
	stack_widen(&style, &stack);
	stack_print(stream, dump, &stack, &style);
	stack_free(&stack);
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
