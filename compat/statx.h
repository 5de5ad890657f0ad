// statx.h: statx(2), for glibc before 2.28 and musl before 1.2.5. It gives only a file's type and size.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef AT_STATX_DONT_SYNC
#define AT_STATX_DONT_SYNC 0x4000
#endif
#define STATX_TYPE 0x1U
#define STATX_SIZE 0x200U

// The kernel's layout, of 256 bytes.
struct statx {
	char before_mode[28];
	uint16_t stx_mode;
	char before_size[10];
	uint64_t stx_size;
	char after_size[208];
};

static inline int statx(int directory, const char *path, int flags, unsigned mask, struct statx *ret)
{
	if (syscall(SYS_statx, directory, path, flags, mask, ret) == 0)
		return 0;
	struct stat status;
	if (errno != ENOSYS || fstatat(directory, path, &status, flags & ~AT_STATX_DONT_SYNC) < 0) // before Linux 4.11
		return -1;
	*ret = (struct statx){ .stx_mode = (uint16_t)status.st_mode, .stx_size = (uint64_t)status.st_size };
	return 0;
}
