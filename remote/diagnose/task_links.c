#include "diagnose/task_links.h"

void mf_task_links_note(struct mf_task_links *links, const struct mf_found_task *task)
{
	MF_EACH(awaiter, task->awaiters)
		if (!mf_vec_push(&links->noted, ((struct mf_noted_awaiter){ task->address, .awaiter = *awaiter })))
			return;
}

void mf_task_links_offer(struct mf_task_links *links, struct mf_task_stack *task)
{
	task->awaited_count = task->awaiter_count = 0;
	task->awaited = task->awaiters = NULL;
	mf_map_put(&links->tasks, task->address, task);
}

static void count_link(struct mf_task_links *links, struct mf_noted_awaiter *noted)
{
	struct mf_task_stack *awaited = mf_map_get(&links->tasks, noted->awaited);
	struct mf_task_stack *awaiter = mf_map_get(&links->tasks, noted->awaiter.task);
	if (!awaited || !awaiter)
		return;
	if (!noted->awaiter.is_waiting) {
		awaited->group_owner = awaiter;
		return;
	}
	noted->up = (struct mf_task_link){ awaiter, noted->awaiter.through };
	noted->down = (struct mf_task_link){ awaited, noted->awaiter.through };
	awaited->awaiter_count++;
	awaiter->awaited_count++;
}

// A list that has no room yet gets room for the links that were counted, and starts to count again.
static void append(struct mf_task_links *links, const struct mf_task_link *const **list, size_t *count,
		   const struct mf_task_link *link)
{
	if (!*list) {
		*list = links->pointers.items + links->pointers.count;
		links->pointers.count += *count;
		*count = 0;
	}
	links->pointers.items[(size_t)(*list - links->pointers.items) + (*count)++] = link;
}

void mf_task_links_tie(struct mf_task_links *links)
{
	links->pointers.count = 0;
	if (!mf_vec_reserve(&links->pointers, 2 * links->noted.count))
		return;
	MF_EACH(noted, &links->noted)
		count_link(links, noted);
	MF_EACH(noted, &links->noted) {
		if (!noted->up.task)
			continue;
		struct mf_task_stack *awaited = mf_map_get(&links->tasks, noted->awaited);
		struct mf_task_stack *awaiter = mf_map_get(&links->tasks, noted->awaiter.task);
		append(links, &awaited->awaiters, &awaited->awaiter_count, &noted->up);
		append(links, &awaiter->awaited, &awaiter->awaited_count, &noted->down);
	}
}

void mf_task_links_forget(struct mf_task_links *links)
{
	links->noted.count = 0;
	mf_map_clear(&links->tasks, NULL);
}

void mf_task_links_free(struct mf_task_links *links)
{
	mf_vec_free(&links->noted);
	mf_map_free(&links->tasks, NULL);
	mf_vec_free(&links->pointers);
}
