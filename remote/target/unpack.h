// unpack.h: opens a file that may be compressed with zstd, lz4, xz or gzip, as systemd-coredump and others store cores.
#pragma once

#include "base/error.h"
#include "base/notices.h"

// Gives a descriptor that can be read at any offset. A compressed file is unpacked into a sparse temporary one,
// in $TMPDIR or /var/tmp, which has no name. One that is damaged or cut short gives what comes before, and a notice.
struct mf_error *mf_open_unpacked(const char *path, struct mf_notices *notices, int *ret);
