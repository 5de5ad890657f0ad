#include "fake_target.h"

#include "fuzzer.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

// Both names have FAKE_PID in them. The mapping's lets the file pass for a jitdump.
#define MAPPINGS "10000-20000 r-xp 0 0:0 1 /jit-1.dump"
#define PERF_MAP "/tmp/perf-1.map"

static void read_memory(struct mf_target *target, struct mf_read *reads, size_t count)
{
	const struct fake_target *fake = (struct fake_target *)target;
	uint64_t mapped = mf_page_start(fake->size + MF_PAGE_SIZE - 1);
	for (struct mf_read *read = reads; read < reads + count; read++) {
		uint64_t offset = read->address - FAKE_MEMORY_START;
		read->done = offset < mapped ? MF_MIN(read->size, mapped - offset) : 0;
		memset(read->buffer, 0, read->done);
		if (offset < fake->size)
			memcpy(read->buffer, fake->memory + offset, MF_MIN(read->done, fake->size - offset));
	}
}

static struct mf_error *list_mappings(struct mf_target *target, struct mf_mappings *ret)
{
	char *text = strdup(MAPPINGS);
	return text && mf_mappings_parse(text, ret) ? NULL : mf_error_no_memory();
}

static bool identify(struct mf_target *target, struct mf_identity *ret)
{
	*ret = (struct mf_identity){ .inner_pid = FAKE_PID, .uid = { geteuid() } };
	return true;
}

static int open_mapped_file(struct mf_target *target, const struct mf_mapping *mapping)
{
	return dup(((struct fake_target *)target)->fd);
}

// No input can make us open a real file.
static int open_path(struct mf_target *target, const char *path, int flags)
{
	errno = ENOENT;
	return strcmp(path, PERF_MAP) == 0 ? open_mapped_file(target, NULL) : -1;
}

void fake_target_init(struct fake_target *fake, const uint8_t *memory, size_t size)
{
	static const struct mf_target_ops ops = { read_memory, list_mappings, identify, open_mapped_file, open_path };
	*fake = (struct fake_target){ { .ops = &ops, .pid = FAKE_PID, .thread_directory = -1 },
				      memory,
				      size,
				      memfd_create("fake", MFD_CLOEXEC) };
	REQUIRE(fake->fd >= 0 && !list_mappings(&fake->target, &fake->target.mappings));
}

void fake_target_append_to_file(struct fake_target *fake, const uint8_t *bytes, size_t size)
{
	REQUIRE(write(fake->fd, bytes, size) == (ssize_t)size);
}

void fake_target_deinit(struct fake_target *fake)
{
	mf_mappings_free(&fake->target.mappings);
	close(fake->fd);
}
