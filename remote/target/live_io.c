#include "target/live_io.h"

#include "target/elf_header.h"
#include "target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define READS_PER_CALL 256
#define MAP_FILES_PATH_SIZE 96
// A sparse file costs its owner nothing, and its sections would be read into our memory.
#define MAX_FILE_SIZE (16 * MF_KIB * MF_MIB)

static struct mf_live *live_of(struct mf_target *target)
{
	return (struct mf_live *)target;
}

// One system call. Gives the bytes read, up to the first range that fails.
static ssize_t read_batch(pid_t tid, const struct mf_read *reads, size_t count)
{
	struct iovec local[READS_PER_CALL];
	struct iovec remote[READS_PER_CALL];
	size_t remote_count = 0;
	for (size_t i = 0; i < count; i++) {
		local[i] = (struct iovec){ reads[i].buffer, reads[i].size };
		// The kernel charges for each remote range, so neighbours are joined.
		if (i > 0 && reads[i - 1].address + reads[i - 1].size == reads[i].address)
			remote[remote_count - 1].iov_len += reads[i].size;
		else
			remote[remote_count++] = (struct iovec){ (void *)(uintptr_t)reads[i].address, reads[i].size };
	}
	return process_vm_readv(tid, local, count, remote, remote_count, 0);
}

int mf_live_probe_reading(const struct mf_live *live)
{
	char byte;
	struct mf_read probe = { .size = 1, .buffer = &byte };
	return read_batch(live->reader, &probe, 1) < 0 && errno != EFAULT ? errno : 0;
}

int mf_live_probe_tracing(const struct mf_live *live)
{
	// We are not the thread's tracer, so only a filter on system calls gives another answer than ESRCH.
	return ptrace(PTRACE_GETEVENTMSG, live->reader, NULL, NULL) < 0 && errno != ESRCH ? errno : 0;
}

static void read_through_file(int memory, struct mf_read *reads, size_t count)
{
	for (struct mf_read *read = reads; read < reads + count; read++) {
		ssize_t size = pread(memory, read->buffer, read->size, (off_t)read->address);
		read->done = size < 0 ? 0 : (size_t)size;
	}
}

static void live_read(struct mf_target *target, struct mf_read *reads, size_t count)
{
	struct mf_live *live = live_of(target);
	if (live->memory >= 0) {
		read_through_file(live->memory, reads, count);
		return;
	}
	for (size_t next = 0; next < count;) {
		size_t end = next + MF_MIN(count - next, READS_PER_CALL);
		ssize_t total = read_batch(live->reader, reads + next, end - next);
		struct mf_proc_status status;
		if (total < 0 && errno == ESRCH && mf_live_same_program(live) && mf_live_find_reader(live, &status))
			total = read_batch(live->reader, reads + next, end - next);

		size_t left = total < 0 ? 0 : (size_t)total;
		for (bool whole = true; whole && next < end; next++) {
			reads[next].done = MF_MIN(left, reads[next].size);
			left -= reads[next].done;
			whole = reads[next].done == reads[next].size;
		}
	}
}

static char *read_maps(const struct mf_live *live)
{
	char *text = mf_proc_read(live->target.thread_directory, mf_thread_path(live->reader, "maps").text, NULL);
	if (text && !text[0]) {
		free(text);
		errno = ESRCH;
		return NULL;
	}
	return text;
}

static struct mf_error *live_list_mappings(struct mf_target *target, struct mf_mappings *ret)
{
	struct mf_live *live = live_of(target);
	struct mf_proc_status status;
	char *text = read_maps(live);
	if (!text && !mf_live_find_reader(live, &status))
		errno = ESRCH;
	else if (!text)
		text = read_maps(live);
	if (!text && (errno == ESRCH || errno == ENOENT))
		return mf_live_ended(live);
	if (!text)
		return mf_error_os(errno, "read the memory map");
	return mf_mappings_parse(text, ret) ? NULL : mf_error_no_memory();
}

static bool live_identify(struct mf_target *target, struct mf_identity *ret)
{
	return mf_proc_identify(target->thread_directory, ret);
}

static int keep_if_modest(int fd)
{
	struct stat status;
	if (fd < 0 || (fstat(fd, &status) == 0 && (uint64_t)status.st_size <= MAX_FILE_SIZE))
		return fd;
	close(fd);
	errno = EFBIG;
	return -1;
}

static int live_open_path(struct mf_target *target, const char *path, int flags)
{
	const struct mf_live *live = live_of(target);
	// The kernel spells the paths of a chrooted process from our root, not from the process's root.
	const char *inside = live->root_path ? mf_path_under_root(path, live->root_path) : NULL;
	return keep_if_modest(mf_open_in_root(live->root, inside ? inside : path, flags));
}

static bool is_in_memory(struct mf_target *target, int fd, uint64_t offset, uint64_t address)
{
	unsigned char on_disk[MF_PAGE_SIZE];
	unsigned char in_memory[MF_PAGE_SIZE];
	ssize_t size = pread(fd, on_disk, sizeof on_disk, (off_t)offset);
	return size > 0 && mf_target_read(target, address, in_memory, (size_t)size) &&
	       memcmp(on_disk, in_memory, (size_t)size) == 0;
}

// Overlay and btrfs mounts report another device to stat than to the memory map, so there the contents decide: we
// compare the mapping's first page, and the file's first page, which usually holds the build id.
static bool is_mapped_file(struct mf_target *target, int fd, const struct mf_mapping *mapping, bool is_found_by_address)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return false;
	if (status.st_dev == mapping->device && status.st_ino == mapping->inode)
		return true;
	// Another library may have been mapped at this address since the listing, and would match the memory too.
	if (is_found_by_address && status.st_ino != mapping->inode &&
	    (status.st_dev == mapping->device || !mf_was_opened_as(fd, mapping->path)))
		return false;
	struct mf_elf_header mapped = { .size = MF_PAGE_SIZE };
	if (mf_target_read(target, mapping->span.start - mapping->offset, mapped.bytes, mapped.size) &&
	    memcmp(mapped.bytes, ELFMAG, SELFMAG) == 0) {
		struct mf_elf_header on_disk;
		mf_elf_header_from_file(&on_disk, fd);
		bool is_same = mf_elf_header_is_mapped_as(&on_disk, fd, &mapped);
		if (!is_same || !mapping->offset)
			return is_same;
	}
	return is_in_memory(target, fd, mapping->offset, mapping->span.start);
}

static int keep_if_mapped(struct mf_target *target, int fd, const struct mf_mapping *mapping, bool is_found_by_address)
{
	if (fd < 0 || is_mapped_file(target, fd, mapping, is_found_by_address))
		return keep_if_modest(fd);
	close(fd);
	errno = ESTALE;
	return -1;
}

static int live_open_mapped_file(struct mf_target *target, const struct mf_mapping *mapping)
{
	const struct mf_live *live = live_of(target);
	// map_files has deleted files too, but needs CAP_SYS_ADMIN. A leader that has ended has no entries there.
	char path[MAP_FILES_PATH_SIZE];
	snprintf(path, sizeof path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, live->reader, mapping->span.start,
		 mapping->span.end);
	int fd = keep_if_mapped(target, mf_open_regular(AT_FDCWD, path), mapping, true);
	if (fd < 0 && !mapping->deleted)
		fd = keep_if_mapped(target, live_open_path(target, mapping->path, 0), mapping, false);
	int reason = errno;
	if (fd < 0 && mf_span_holds(mapping->span, target->entry_point))
		fd = keep_if_mapped(
			target,
			mf_open_regular(live->target.thread_directory, mf_thread_path(live->reader, "exe").text),
			mapping, false);
	errno = reason;
	return fd;
}

const struct mf_target_ops mf_live_ops = {
	.read = live_read,
	.list_mappings = live_list_mappings,
	.identify = live_identify,
	.open_mapped_file = live_open_mapped_file,
	.open_path = live_open_path,
};
