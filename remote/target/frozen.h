// frozen.h: what the frozen targets, a core file and a debugger's target, have in common. They do not change while we
// look, and know their files only by path, so each file has to be found and shown to be the right one.
#pragma once

#include "base/map.h"
#include "base/notices.h"
#include "target/target.h"

struct mf_frozen;

struct mf_frozen_ops {
	// Reads only what the target itself holds, never from a mapped file. Gives how many leading bytes were read.
	size_t (*read_own)(struct mf_frozen *frozen, uint64_t address, void *buffer, size_t size);
	// Proposes paths for a file, other than the path under `root`, as in struct mf_host.
	const char *(*find_file)(struct mf_frozen *frozen, const char *path, unsigned index);
	void (*close)(struct mf_frozen *frozen);
	const char *remedy; // advice for a missing file; NULL unless the user can name other paths
};

struct mf_frozen_file {
	char *path;
	uint64_t header;       // where the file's start is mapped; 0 if nowhere
	bool has_known_rights; // in any of its mappings
	bool tried;
	int fd;
	char *problem; // why the file is not open
};

struct mf_frozen {
	struct mf_target target; // first, so that the table's functions can find the rest
	const struct mf_frozen_ops *ops;
	struct mf_notices *notices;
	int root; // -1 if the target's paths mean nothing here
	uint64_t vdso;
	MF_VEC(struct mf_frozen_file) files; // a mapping's `inode` is an index into this list, plus 1
	struct mf_map numbers;		     // those numbers, by the hash of the path
};

void mf_frozen_deinit(struct mf_frozen *frozen);
// Takes over `text`, which is as list_mappings in struct mf_host gives it, and may be NULL.
struct mf_error *mf_frozen_parse_mappings(struct mf_frozen *frozen, char *text, struct mf_mappings *ret);
// A descriptor that the caller must not close; -1 if the file was not found or does not match.
int mf_frozen_file(struct mf_frozen *frozen, const struct mf_mapping *mapping);

// For a target's table.
int mf_frozen_open_mapped_file(struct mf_target *target, const struct mf_mapping *mapping);
int mf_frozen_open_path(struct mf_target *target, const char *path, int flags);
