// unpack.h: opens a file that may be compressed with zstd, lz4, xz or gzip, as systemd-coredump and others store cores.
#pragma once

#include "base/error.h"
#include "base/notices.h"

// Gives a descriptor that can be read at any offset. A compressed file is unpacked into a sparse, nameless file in
// $TMPDIR or /var/tmp. A damaged or truncated file gives what comes before the damage, and a notice.
struct mf_error *mf_open_unpacked(const char *path, struct mf_notices *notices, int *ret);
