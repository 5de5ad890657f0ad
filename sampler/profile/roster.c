#include "profile/roster.h"

#include <search.h>
#include <string.h>

// The texts belong to the profile.
struct member {
	size_t index;
	size_t process; // of a thread
	pid_t id;
	const char *host, *name;
};

static int compare_texts(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) : COMPARE(!b, !a);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left;
	const struct member *b = right;
	int order = a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->process, b->process);
	order = order ? order : compare_texts(a->host, b->host);
	return order ? order : compare_texts(a->name, b->name);
}

size_t roster_process(struct roster *roster, const struct process_info *info)
{
	struct member key = { .id = info->pid, .host = info->host, .name = info->command };
	struct member **slot = ALLOC_RETRY(tsearch(&key, &roster->process_tree, compare_members));
	if (*slot == &key) {
		key.index = profile_add_process(roster->profile, info);
		struct process_info *added = &roster->profile->processes.items[key.index];
		added->ticks = 0;
		key.host = added->host;
		key.name = added->command;
		*slot = alloc_clone(&key, sizeof key);
	}
	return (*slot)->index;
}

size_t roster_thread(struct roster *roster, size_t process, pid_t tid, const char *name)
{
	struct member key = { .process = process, .id = tid, .name = name };
	struct member **slot = ALLOC_RETRY(tsearch(&key, &roster->thread_tree, compare_members));
	if (*slot == &key) {
		key.index = profile_add_thread(roster->profile, process, tid, name);
		key.name = roster->profile->threads.items[key.index].name;
		*slot = alloc_clone(&key, sizeof key);
	}
	return (*slot)->index;
}

void roster_free(struct roster *roster)
{
	tdestroy(roster->process_tree, free);
	tdestroy(roster->thread_tree, free);
}
