// core.h: a core file as a target. The file is read piece by piece, so its size does not matter.
#pragma once

#include "target/core_label.h"
#include "target/core_notes.h"
#include "target/frozen.h"

struct mf_core_segment {
	struct mf_span span; // as far as it was dumped
	uint64_t offset;
};

struct mf_core {
	struct mf_frozen frozen; // first, so that the table's functions can find the rest
	int fd;
	MF_VEC(struct mf_core_segment) segments; // by address
	struct mf_core_notes notes;
	struct mf_core_label label;
	MF_VEC(char) mappings; // as text, with a NUL after it
	char *executable;
	MF_VEC(const char *) command; // ends in NULL
};

// `executable` and `sysroot` may be NULL. Close the core with the `close` of its mf_frozen_ops.
struct mf_error *mf_core_open(const char *path, const char *executable, const char *sysroot, struct mf_notices *notices,
			      struct mf_core **ret);
