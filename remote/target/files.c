#include "target/files.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FD_PATH_SIZE 48

// The argument of openat2, which kernel headers before 5.6 do not declare.
struct how_to_open {
	uint64_t flags, mode, resolve;
};
enum { WITHOUT_MAGIC_LINKS = 0x02, WITHIN_ROOT = 0x10 }; // RESOLVE_NO_MAGICLINKS and RESOLVE_IN_ROOT

static void close_keeping_errno(int fd)
{
	int saved = errno;
	close(fd);
	errno = saved;
}

struct fd_path {
	char text[FD_PATH_SIZE];
};

static struct fd_path path_of_descriptor(int fd)
{
	struct fd_path path;
	snprintf(path.text, sizeof path.text, "/proc/thread-self/fd/%d", fd);
	return path;
}

// Gives a readable descriptor for the O_PATH descriptor `handle`, which is closed.
static int reopen_if_regular(int handle)
{
	if (mf_opened(handle) < 0)
		return -1;
	int fd = -1;
	struct stat status;
	if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode))
		fd = mf_opened(open(path_of_descriptor(handle).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
	else
		errno = EINVAL;
	close_keeping_errno(handle);
	return fd;
}

int mf_open_regular(int directory, const char *path)
{
	return reopen_if_regular(openat(directory, path, O_PATH | O_CLOEXEC));
}

// For kernels before 5.6, and sandboxes that refuse openat2: follows no link at all.
static int resolve_without_links(int root, const char *path)
{
	char copy[PATH_MAX];
	if (snprintf(copy, sizeof copy, "%s", path) >= (int)sizeof copy) {
		errno = ENAMETOOLONG;
		return -1;
	}
	int current = fcntl(root, F_DUPFD_CLOEXEC, 0);
	for (char *rest = copy, *part; current >= 0 && (part = strsep(&rest, "/"));) {
		if (!*part)
			continue;
		errno = EXDEV;
		int next = strcmp(part, "..") == 0 ? -1 : openat(current, part, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		close_keeping_errno(current);
		current = next;
	}
	return current;
}

int mf_open_in_root(int root, const char *path, int flags)
{
	struct how_to_open how = { .flags = (unsigned)(O_PATH | O_CLOEXEC | flags),
				   .resolve = WITHIN_ROOT | WITHOUT_MAGIC_LINKS };
	int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
	if (handle < 0 && (errno == ENOSYS || errno == EPERM))
		handle = resolve_without_links(root, path);
	return reopen_if_regular(handle);
}

bool mf_was_opened_as(int fd, const char *path)
{
	char name[PATH_MAX] = "";
	size_t length = strlen(path);
	return readlink(path_of_descriptor(fd).text, name, sizeof name - 1) > 0 && strncmp(name, path, length) == 0 &&
	       (!name[length] || strcmp(name + length, MF_DELETED_SUFFIX) == 0);
}

const char *mf_path_under_root(const char *path, const char *root)
{
	size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
	if (strncmp(path, root, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path[length] ? path + length : "/";
}

size_t mf_read_file_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	ssize_t length = pread(fd, buffer, size, (off_t)offset);
	return length > 0 ? (size_t)length : 0;
}
