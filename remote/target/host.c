#include "target/host.h"

#include <fcntl.h>
#include <unistd.h>

struct host_target {
	struct mf_frozen frozen;
	struct mf_host host;
	mf_host_search search;
};

// A host reads all or nothing.
static size_t read_own(struct mf_frozen *frozen, uint64_t address, void *buffer, size_t size)
{
	const struct mf_host *host = &((struct host_target *)frozen)->host;
	if (!size || host->read(host->arg, address, buffer, size) == MF_HOST_OK)
		return size;
	size_t done = 0;
	for (size_t piece;
	     (piece = MF_MIN(size - done, MF_PAGE_SIZE - (address + done) % MF_PAGE_SIZE)) && piece < size;
	     done += piece)
		if (host->read(host->arg, address + done, (char *)buffer + done, piece) != MF_HOST_OK)
			break;
	return done;
}

static void read_all(struct mf_target *target, struct mf_read *reads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		reads[i].done = read_own((struct mf_frozen *)target, reads[i].address, reads[i].buffer, reads[i].size);
}

static struct mf_error *list_mappings(struct mf_target *target, struct mf_mappings *ret)
{
	struct host_target *self = (struct host_target *)target;
	const char *text = self->host.list_mappings(self->host.arg);
	if (!text)
		return mf_error_new(MF_GONE, "the debugger cannot list the mappings of process %d", target->pid);
	return mf_frozen_parse_mappings(&self->frozen, mf_strdup(text), ret);
}

static bool identify(struct mf_target *target, struct mf_identity *ret)
{
	return target->thread_directory >= 0 && mf_proc_identify(target->thread_directory, ret);
}

static const char *find_file(struct mf_frozen *frozen, const char *path, unsigned index)
{
	const struct mf_host *host = &((struct host_target *)frozen)->host;
	return host->find_file(host->arg, path, index);
}

static uint64_t search_span(struct mf_target *target, struct mf_span span, uint64_t word)
{
	struct host_target *self = (struct host_target *)target;
	return self->search(self->host.arg, span.start, span.end - span.start, word);
}

void mf_host_target_set_search(struct mf_frozen *frozen, mf_host_search search)
{
	((struct host_target *)frozen)->search = search;
	frozen->target.search = search ? search_span : NULL;
}

static void close_host(struct mf_frozen *frozen)
{
	if (frozen->target.thread_directory >= 0)
		close(frozen->target.thread_directory);
	mf_frozen_deinit(frozen);
	free(frozen);
}

struct mf_frozen *mf_host_target_create(const struct mf_host *host, struct mf_notices *notices)
{
	static const struct mf_target_ops target_ops = {
		.read = read_all,
		.list_mappings = list_mappings,
		.identify = identify,
		.open_mapped_file = mf_frozen_open_mapped_file,
		.open_path = mf_frozen_open_path,
	};
	static const struct mf_frozen_ops frozen_ops = { .read_own = read_own,
							 .find_file = find_file,
							 .close = close_host };
	struct host_target *self = mf_malloc(sizeof *self);
	if (!self)
		return NULL;
	int thread_directory = host->is_local ? mf_open_thread_directory(host->pid) : -1;
	*self = (struct host_target){
		.frozen = { .target = { .ops = &target_ops,
					.pid = host->pid,
					.thread_directory = thread_directory,
					.entry_point = host->entry_point },
			    .ops = &frozen_ops,
			    .notices = notices,
			    .root = thread_directory < 0 ?
					    -1 :
					    mf_opened(openat(thread_directory, "../root", O_PATH | O_CLOEXEC)),
			    .vdso = host->vdso },
		.host = *host,
	};
	return &self->frozen;
}
