// waits.c: what a saved thread waits for. Release 0.1.0 saved no words for that, so they are made here as it made them.
#include "common/draft.h"
#include "common/text.h"
#include "dumpfile/decoder.h"
#include "dumpfile/dumpfile.h"

#include <string.h>

static const struct {
	const char *name;
	const char *alone, *with_owner; // what release 0.1.0 said that a thread waits for
} kinds[] = {
	[MF_WAIT_GIL] = { "gil", "the GIL", "the GIL held by" },
	[MF_WAIT_MUTEX] = { "mutex", "a mutex", "a mutex held by" },
	[MF_WAIT_RLOCK] = { "rlock", "an RLock", "an RLock held by" },
	[MF_WAIT_LOCK] = { "lock", "a Lock", "a Lock held by" },
	[MF_WAIT_JOIN] = { "join", "a thread to end", "the end of" },
	[MF_WAIT_COLLECTION] = { "collection", "a garbage collection", "a garbage collection by" },
	[MF_WAIT_CHILD] = { "child", "a child process", NULL },
	[MF_WAIT_IO] = { "io", NULL, NULL },
	[MF_WAIT_FILE_LOCK] = { "file_lock", NULL, NULL },
	[MF_WAIT_OPEN] = { "open", NULL, NULL },
};

static enum mf_wait_kind find_kind(const char *name)
{
	for (unsigned kind = 0; kind < COUNT(kinds); kind++)
		if (text_compare(kinds[kind].name, name) == 0)
			return kind;
	return DUMPFILE_UNKNOWN_WAIT;
}

// Frees `text`.
static const char *keep(struct decoder *decoder, char *text)
{
	const char *kept = pool_string(&decoder->pool, text);
	free(text);
	return kept;
}

// That release saved neither whether a socket listens, nor the name of its peer.
static char *word_descriptor(const struct mf_descriptor *descriptor, pid_t own_pid)
{
	struct draft draft;
	FILE *stream = draft_begin(&draft);
	fprintf(stream, "fd %d", descriptor->fd);
	if (descriptor->protocol)
		fprintf(stream, ", a %s socket", descriptor->protocol);
	else if (descriptor->name)
		fprintf(stream, ", %s", descriptor->name);
	if (descriptor->local_address)
		fprintf(stream, " %s %s", descriptor->remote_address ? "from" : "at", descriptor->local_address);
	if (descriptor->remote_address)
		fprintf(stream, " to %s", descriptor->remote_address);
	if (descriptor->peer_pid && descriptor->peer_pid == own_pid)
		fputs(", whose other end is in this process", stream);
	else if (descriptor->peer_pid)
		fprintf(stream, ", whose other end is in process %d", descriptor->peer_pid);
	return draft_end(&draft);
}

static char *word_wait(const struct mf_wait *wait, pid_t waiter)
{
	if (wait->descriptor_count == 1 && wait->descriptors_listed)
		return alloc_format("waits for %s", wait->descriptors[0]->text);
	if (wait->descriptor_count)
		return alloc_format("waits for any of %zu descriptors", wait->descriptor_count);
	if (wait->kind == MF_WAIT_CHILD && wait->pid)
		return alloc_format("waits for child process %d", wait->pid);
	if (wait->kind >= COUNT(kinds) || !kinds[wait->kind].alone)
		return alloc_format("has a wait of the kind \"%s\"", wait->name);
	const char *owned = kinds[wait->kind].with_owner;
	const char *limit = wait->has_timeout ? ", with a timeout" : "";
	if (owned && wait->tid && wait->tid == waiter)
		return alloc_format("waits for %s itself%s", owned, limit);
	if (owned && wait->tid)
		return alloc_format("waits for %s thread %d%s", owned, wait->tid, limit);
	if (owned && wait->owner_is_gone)
		return alloc_format("waits for %s a thread that has ended or is in another process%s", owned, limit);
	return alloc_format("waits for %s%s", kinds[wait->kind].alone, limit);
}

static const struct mf_descriptor *decode_descriptor(struct decoder *decoder, struct json_object *object)
{
	struct mf_descriptor descriptor;
	memset(&descriptor, 0, sizeof descriptor);
	descriptor.fd = json_int(decoder->json, json_need(decoder->json, object, "fd"));
	descriptor.type = get_string(decoder, object, "type");
	descriptor.name = get_string(decoder, object, "name");
	descriptor.protocol = get_string(decoder, object, "protocol");
	descriptor.local_address = get_string(decoder, object, "local_address");
	descriptor.remote_address = get_string(decoder, object, "remote_address");
	descriptor.peer_pid = get_id(decoder, object, "peer_pid");
	descriptor.text = get_string(decoder, object, "text");
	if (!descriptor.text)
		descriptor.text = keep(decoder, word_descriptor(&descriptor, decoder->dump->identity.pid));
	return pool_add(&decoder->pool, &descriptor, sizeof descriptor)->copy;
}

// Threads that wait for the same descriptors share one list, by which the text view knows that they do.
static void decode_descriptors(struct decoder *decoder, struct json_object *object, struct mf_wait *wait)
{
	struct json_object *list = get_list(decoder, object, "descriptors");
	LIST(const struct mf_descriptor *) listed = { 0 };
	JSON_EACH(item, list)
	{
		const struct mf_descriptor *descriptor = decode_descriptor(decoder, item);
		list_push(&listed, descriptor);
	}
	wait->descriptors_listed = listed.count;
	wait->descriptor_count = MAX(get_count(decoder, object, "descriptor_count"), listed.count);
	if (listed.count)
		wait->descriptors = pool_add(&decoder->pool, listed.items, listed.count * sizeof(void *))->copy;
	list_free(&listed);
}

const struct mf_wait *decode_wait(struct decoder *decoder, struct json_object *object, pid_t waiter)
{
	const char *name = need_string(decoder, object, "kind");
	if (!name)
		return NULL;
	struct mf_wait *wait = decoder_allocate(decoder, 1, sizeof *wait);
	wait->kind = find_kind(name);
	wait->name = name;
	wait->tid = get_id(decoder, object, "tid");
	wait->pid = json_int(decoder->json, json_get(object, "pid")); // as the target gave it to the kernel
	wait->address = get_address(decoder, object, "address");
	wait->process = get_id(decoder, object, "process");
	wait->object = get_string(decoder, object, "object");
	wait->variable = get_string(decoder, object, "variable");
	wait->path = get_string(decoder, object, "path");
	wait->is_inferred = get_flag(decoder, object, "inferred");
	wait->owner_is_gone = get_flag(decoder, object, "owner_gone");
	wait->has_timeout = get_flag(decoder, object, "timeout");
	decode_descriptors(decoder, object, wait);
	wait->text = get_string(decoder, object, "text");
	if (!wait->text)
		wait->text = keep(decoder, word_wait(wait, waiter));
	return wait;
}
