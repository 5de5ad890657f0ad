// core_label.h: where and when a core was written. Its contents do not say, and its file's times change with a copy,
// but systemd-coredump records both in extended attributes.
#pragma once

#include <limits.h>
#include <stdint.h>

// What is not known is empty or 0.
struct mf_core_label {
	char host[HOST_NAME_MAX + 1];
	uint64_t time_ns; // since 1970
};

struct mf_core_label mf_read_core_label(const char *path);
