#include "target/host.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct host_target {
	struct mf_still still;
	struct mf_host host;
};

// A host reads all or nothing.
static size_t read_own(struct mf_still *still, uint64_t address, void *buffer, size_t size)
{
	const struct mf_host *host = &((struct host_target *)still)->host;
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
		reads[i].done = read_own((struct mf_still *)target, reads[i].address, reads[i].buffer, reads[i].size);
}

static struct mf_error *list_mappings(struct mf_target *target, struct mf_mappings *ret)
{
	struct host_target *self = (struct host_target *)target;
	const char *text = self->host.list_mappings(self->host.arg);
	if (!text)
		return mf_error_new(MF_GONE, "the debugger cannot list the mappings of process %d", target->pid);
	return mf_still_parse_mappings(&self->still, strdup(text), ret);
}

static bool identify(struct mf_target *target, struct mf_identity *ret)
{
	int tasks = ((struct mf_still *)target)->tasks;
	return tasks >= 0 && mf_proc_identify(tasks, ret);
}

static const char *find_file(struct mf_still *still, const char *path, unsigned attempt)
{
	const struct mf_host *host = &((struct host_target *)still)->host;
	return host->find_file(host->arg, path, attempt);
}

static void close_host(struct mf_still *still)
{
	if (still->tasks >= 0)
		close(still->tasks);
	mf_still_deinit(still);
	free(still);
}

struct mf_still *mf_host_target_create(const struct mf_host *host, struct mf_notices *notices)
{
	static const struct mf_target_ops target_ops = {
		.read = read_all,
		.list_mappings = list_mappings,
		.identify = identify,
		.open_mapped_file = mf_still_open_mapped_file,
		.open_path = mf_still_open_path,
	};
	static const struct mf_still_ops still_ops = { .read_own = read_own,
						       .find_file = find_file,
						       .close = close_host };
	struct host_target *self = malloc(sizeof *self);
	if (!self)
		return NULL;
	char path[sizeof "/proc/-2147483648/task"];
	snprintf(path, sizeof path, "/proc/%d/task", host->pid);
	int tasks = host->is_local ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	*self = (struct host_target){
		.still = { .target = { .ops = &target_ops, .pid = host->pid, .entry_point = host->entry_point },
			   .ops = &still_ops,
			   .notices = notices,
			   .root = tasks < 0 ? -1 : openat(tasks, "../root", O_PATH | O_CLOEXEC),
			   .tasks = tasks,
			   .vdso = host->vdso },
		.host = *host,
	};
	return &self->still;
}
