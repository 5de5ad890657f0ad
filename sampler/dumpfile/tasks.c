// tasks.c: the suspended tasks of a saved dump, and their links, which name a task by its address.
#include "dumpfile/decoder.h"

#include <inttypes.h>
#include <string.h>

struct tasks_by_address {
	LIST(const struct mf_task_stack *) sorted;
};

static int compare_tasks(const void *left, const void *right)
{
	return COMPARE((*(const struct mf_task_stack *const *)left)->address,
		       (*(const struct mf_task_stack *const *)right)->address);
}

// The keys that a task shares with a link to it.
static void decode_heading(struct decoder *decoder, struct json_object *object, struct mf_task_stack *task)
{
	memset(task, 0, sizeof *task);
	task->kind = need_string(decoder, object, "kind");
	task->name = get_string(decoder, object, "name");
	task->address = get_address(decoder, object, "address");
	task->is_running = get_flag(decoder, object, "running");
}

// NULL for NULL, and after a failure.
static const struct mf_task_stack *find_task(struct decoder *decoder, const struct tasks_by_address *tasks,
					     struct json_object *link)
{
	struct mf_task_stack named;
	decode_heading(decoder, link, &named);
	struct json_object *address = json_need(decoder->json, link, "address");
	if (address && !named.address)
		json_fail(decoder->json, address, "is 0x0, which no task has");
	if (!address || decoder->json->error)
		return NULL;
	if (named.is_running) // such a task is not listed
		return pool_add(&decoder->pool, &named, sizeof named)->copy;
	const struct mf_task_stack *wanted = &named;
	const struct mf_task_stack **found =
		bsearch(&wanted, tasks->sorted.items, tasks->sorted.count, sizeof(void *), compare_tasks);
	if (!found)
		json_fail(decoder->json, address, "is 0x%" PRIx64 ", which is no task of this dump", named.address);
	return found ? *found : NULL;
}

static const struct mf_task_link *const *decode_links(struct decoder *decoder, const struct tasks_by_address *tasks,
						      struct json_object *list, size_t *count)
{
	if (!list)
		return NULL;
	const struct mf_task_link **links = decoder_allocate(decoder, json_count(list), sizeof(void *));
	JSON_EACH(object, list)
	{
		struct mf_task_link *link = decoder_allocate(decoder, 1, sizeof *link);
		link->task = find_task(decoder, tasks, object);
		link->through = need_string(decoder, object, "through");
		if (decoder->json->error)
			break;
		links[(*count)++] = link;
	}
	return links;
}

void decode_tasks(struct decoder *decoder, struct json_object *process)
{
	struct json_object *list = get_list(decoder, process, "tasks");
	if (!list)
		return;
	decoder->found |= MF_WANT_TASKS;
	struct mf_task_stack **tasks = decoder_allocate(decoder, json_count(list), sizeof(void *));
	struct tasks_by_address by_address = { 0 };
	JSON_EACH(object, list)
	{
		if (decoder->json->error)
			break;
		struct mf_task_stack *task = tasks[by_address.sorted.count] =
			decoder_allocate(decoder, 1, sizeof *task);
		decode_heading(decoder, object, task);
		struct decoded_stack stack = decode_stack(decoder, object, MF_WANT_TASK_LOCALS);
		task->depth = stack.depth;
		task->sites = stack.sites;
		task->locals = stack.locals;
		list_push(&by_address.sorted, task);
	}
	list_sort(&by_address.sorted, compare_tasks);
	for (size_t i = 0; i < by_address.sorted.count; i++) {
		struct json_object *object = json_item(list, i);
		struct mf_task_stack *task = tasks[i];
		task->awaited =
			decode_links(decoder, &by_address, get_list(decoder, object, "awaits"), &task->awaited_count);
		task->awaiters = decode_links(decoder, &by_address, get_list(decoder, object, "awaited_by"),
					      &task->awaiter_count);
		task->group_owner = find_task(decoder, &by_address, json_get(object, "group_owner"));
	}
	decoder->sample->tasks = (const struct mf_task_stack *const *)tasks;
	decoder->sample->task_count = by_address.sorted.count;
	list_free(&by_address.sorted);
}
