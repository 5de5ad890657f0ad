// files.h: opens files that a target names, without letting the target lead us astray.
// Each function that opens gives a descriptor of a regular file, open for reading, or -1 and errno.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MF_DELETED_SUFFIX " (deleted)" // after a path in /proc

// A FIFO or a device gives EINVAL before it is opened, since the open itself could block or act.
int mf_open_regular(int directory, const char *path);
// Neither ".." nor a symbolic link leads out of `root`. `flags` is 0 or O_NOFOLLOW.
int mf_open_in_root(int root, const char *path, int flags);
// Gives how many bytes were read, which is 0 after an error.
size_t mf_read_file_at(int fd, void *buffer, size_t size, uint64_t offset);
// How a process whose root is at `root` names `path`. NULL if the path is not under that root. Both are absolute.
const char *mf_path_under_root(const char *path, const char *root);
// Whether the file is at `path`, or was until it was deleted.
bool mf_was_opened_as(int fd, const char *path);
