// deadlocks.c: the cycles of a saved dump. With --thread, only those of that thread alone are kept, as in a live dump.
#include "dumpfile/decoder.h"

struct threads_by_id {
	LIST(struct mf_thread *) sorted;
};

static int compare_threads(const void *left, const void *right)
{
	return COMPARE((*(struct mf_thread *const *)left)->tid, (*(struct mf_thread *const *)right)->tid);
}

// NULL after a failure.
static struct mf_thread *find_waiter(struct decoder *decoder, const struct threads_by_id *threads,
				     struct json_object *id)
{
	const struct mf_thread *wanted = &(struct mf_thread){ .tid = decode_id(decoder, id) };
	if (decoder->json->error || !threads->sorted.count)
		return NULL;
	struct mf_thread **found =
		bsearch(&wanted, threads->sorted.items, threads->sorted.count, sizeof(void *), compare_threads);
	if (found && (*found)->wait)
		return *found;
	json_fail(decoder->json, id, "is %d, %s", wanted->tid,
		  found ? "a thread that waits for nothing" : "which is no thread of this dump");
	return NULL;
}

static bool is_shown(const struct decoder *decoder, pid_t tid)
{
	return !decoder->dump->options->tid || tid == decoder->dump->options->tid;
}

static bool is_cycle(struct decoder *decoder, struct json_object *list)
{
	if (json_list(decoder->json, list) && !json_count(list))
		json_fail(decoder->json, list, "is empty");
	return !decoder->json->error;
}

// This and the next give NULL for a cycle that is not shown, and after a failure.
static const struct mf_deadlock *decode_deadlock(struct decoder *decoder, const struct threads_by_id *threads,
						 struct json_object *list)
{
	if (!is_cycle(decoder, list))
		return NULL;
	struct mf_thread **members = decoder_allocate(decoder, json_count(list), sizeof(void *));
	size_t count = 0;
	JSON_EACH(id, list)
	{
		struct mf_thread *thread = find_waiter(decoder, threads, id);
		if (thread && is_shown(decoder, thread->tid))
			members[count++] = thread;
	}
	if (count < json_count(list))
		return NULL;
	for (size_t i = 0; i < count; i++)
		members[i]->deadlocked = true;
	struct mf_deadlock *deadlock = decoder_allocate(decoder, 1, sizeof *deadlock);
	*deadlock = (struct mf_deadlock){ count, (const struct mf_thread *const *)members };
	return deadlock;
}

static const struct mf_probable_deadlock *decode_probable(struct decoder *decoder, const struct threads_by_id *threads,
							  struct json_object *list)
{
	if (!is_cycle(decoder, list))
		return NULL;
	const struct mf_cycle_member **members = decoder_allocate(decoder, json_count(list), sizeof(void *));
	size_t count = 0;
	JSON_EACH(object, list)
	{
		struct mf_cycle_member *member = decoder_allocate(decoder, 1, sizeof *member);
		member->pid = need_id(decoder, object, "pid");
		member->tid = need_id(decoder, object, "tid");
		member->text = "waits too; its own dump says for what"; // see joint_cycles.h
		if (member->pid == decoder->dump->identity.pid) {
			const struct mf_thread *thread = find_waiter(decoder, threads, json_get(object, "tid"));
			member->text = thread ? thread->wait->text : NULL;
		}
		if (decoder->json->error)
			return NULL;
		if (is_shown(decoder, member->tid))
			members[count++] = member;
	}
	if (count < json_count(list))
		return NULL;
	struct mf_probable_deadlock *cycle = decoder_allocate(decoder, 1, sizeof *cycle);
	*cycle = (struct mf_probable_deadlock){ count, members };
	return cycle;
}

void decode_deadlocks(struct decoder *decoder, struct json_object *process, struct mf_thread *threads, size_t count)
{
	struct mf_sample *sample = decoder->sample;
	struct threads_by_id by_id = { 0 };
	for (size_t i = 0; i < count; i++)
		list_push(&by_id.sorted, &threads[i]);
	list_sort(&by_id.sorted, compare_threads);

	struct json_object *cycles = get_list(decoder, process, "deadlocks");
	const struct mf_deadlock **certain = decoder_allocate(decoder, json_count(cycles), sizeof(void *));
	JSON_EACH(list, cycles)
	if ((certain[sample->deadlock_count] = decode_deadlock(decoder, &by_id, list)))
		sample->deadlock_count++;
	sample->deadlocks = certain;

	cycles = get_list(decoder, process, "probable_deadlocks");
	decoder->dump->saved->lacks_probable_deadlocks = !cycles;
	const struct mf_probable_deadlock **probable = decoder_allocate(decoder, json_count(cycles), sizeof(void *));
	JSON_EACH(list, cycles)
	if ((probable[sample->probable_deadlock_count] = decode_probable(decoder, &by_id, list)))
		sample->probable_deadlock_count++;
	sample->probable_deadlocks = probable;
	list_free(&by_id.sorted);
}
