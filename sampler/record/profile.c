#include "record/profile.h"

#include "common/cli.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare_threads(const void *a, const void *b)
{
	return ((const struct profile_thread *)a)->tid - ((const struct profile_thread *)b)->tid;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct profile_stack *a = left;
	const struct profile_stack *b = right;
	if (a->thread != b->thread)
		return compare_threads(a->thread, b->thread);
	if (a->depth != b->depth)
		return a->depth < b->depth ? -1 : 1;
	return a->depth ? memcmp(a->sites, b->sites, a->depth * sizeof *a->sites) : 0;
}

static const struct profile_thread *note_thread(struct profile *profile, pid_t tid)
{
	struct profile_thread key = { .tid = tid };
	struct profile_thread **slot = cli_need(tsearch(&key, &profile->threads, compare_threads));
	if (*slot == &key)
		*slot = memcpy(cli_allocate(1, sizeof key), &key, sizeof key);
	struct profile_thread *thread = *slot;
	const char *name = mf_process_thread_name(profile->process, tid);
	if (name && (!thread->name || strcmp(name, thread->name) != 0)) {
		free(thread->name);
		thread->name = cli_need(strdup(name));
	}
	return thread;
}

static struct profile_stack *copy_stack(const struct profile_stack *stack)
{
	size_t size = stack->depth * sizeof *stack->sites;
	struct profile_stack *copy = cli_allocate(1, sizeof *copy + size);
	*copy = *stack;
	copy->sites = size ? memcpy(copy + 1, stack->sites, size) : NULL;
	return copy;
}

void profile_add(struct profile *profile, const struct mf_sample *sample, uint64_t ticks)
{
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct mf_thread *thread = sample->threads[i];
		struct profile_stack key = {
			.thread = profile->by_thread ? note_thread(profile, thread->tid) : NULL,
			.depth = thread->depth,
			.sites = thread->sites,
		};
		struct profile_stack **slot = cli_need(tsearch(&key, &profile->stacks, compare_stacks));
		if (*slot == &key) {
			*slot = copy_stack(&key);
			profile->stack_count++;
		}
		(*slot)->count += ticks;
	}
}

struct visitor {
	void (*visit)(const struct profile_stack *stack, void *arg);
	void *arg;
};

static void visit_node(const void *node, VISIT order, void *arg)
{
	const struct visitor *visitor = arg;
	if (order == postorder || order == leaf)
		visitor->visit(*(const struct profile_stack *const *)node, visitor->arg);
}

void profile_each_stack(const struct profile *profile, void (*visit)(const struct profile_stack *stack, void *arg),
			void *arg)
{
	twalk_r(profile->stacks, visit_node, &(struct visitor){ visit, arg });
}

static void free_thread(void *thread)
{
	free(((struct profile_thread *)thread)->name);
	free(thread);
}

void profile_free(struct profile *profile)
{
	tdestroy(profile->stacks, free);
	tdestroy(profile->threads, free_thread);
}
